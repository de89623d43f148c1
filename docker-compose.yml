# Needs POSTGRES_PASSWORD and AME_KEYS, in the environment or in .env.
# docs/settings.md shows how to make them.
services:
  ame:
    build: .
    environment:
      AME_DATABASE_URL: postgres://ame@postgres/ame?sslmode=disable
      # Apart from the URL, so that any character works in it.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a long random text}
      AME_KEYS: ${AME_KEYS:?set AME_KEYS to a key from ame keygen}
      # Plain HTTP is safe here because the port is published on loopback only.
      AME_BEHIND_PROXY: "true"
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, ame, ready, --url, "http://127.0.0.1:8080"]
      interval: 10s
      timeout: 5s
      retries: 3
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: ame
      POSTGRES_DB: ame
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a long random text}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image's first-time set-up already answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ame]
      interval: 2s
      timeout: 5s
      retries: 30
    restart: unless-stopped

volumes:
  database:
