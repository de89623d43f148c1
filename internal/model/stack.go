package model

// OnOwnStack runs deep work on another goroutine, and waits for it. A request's own stack
// would keep its size for as long as its connection lasts, and there may be 10,000 of them.
func OnOwnStack[T any](work func() (T, error)) (result T, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if reason := recover(); reason != nil {
				err = Panicked(reason)
			}
		}()
		result, err = work()
	}()
	<-done
	return result, err
}
