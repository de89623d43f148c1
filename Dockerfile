FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /ame ./cmd/ame

# The image has no PostgreSQL: give it AME_DATABASE_URL and AME_KEYS.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /ame /usr/local/bin/ame
USER 65532:65532
ENV PATH=/usr/local/bin AME_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["ame"]
CMD ["serve"]
