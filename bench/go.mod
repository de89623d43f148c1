module example.com/ame/bench

go 1.26.0
