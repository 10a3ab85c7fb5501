# Put ERRAND_API_KEY, ERRAND_SECRET_KEY, POSTGRES_PASSWORD and the model's settings in docker/.env.
name: errand

services:
  errand:
    build: { context: .., dockerfile: docker/Dockerfile }
    env_file: .env
    environment:
      DATABASE_URL: postgres://errand@postgres/errand
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
      ERRAND_API_KEY: ${ERRAND_API_KEY:?make one with openssl rand -hex 24}
      ERRAND_SECRET_KEY: ${ERRAND_SECRET_KEY:?make one with openssl rand -base64 32}
    ports: ["127.0.0.1:8420:8420"]
    volumes: ["errand:/data"]
    cap_drop: [ALL]
    # Docker's own profile forbids the user namespaces that Chromium's sandbox is made of.
    security_opt: ["no-new-privileges:true", "seccomp=./seccomp.json"]
    stop_grace_period: 620s
    restart: unless-stopped
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: errand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "errand"]
      interval: 2s
      retries: 30
    restart: unless-stopped

  # With --profile tracing, and OTEL_EXPORTER_OTLP_ENDPOINT=http://phoenix:6006 in .env.
  phoenix:
    image: arizephoenix/phoenix
    profiles: [tracing]
    environment:
      PHOENIX_TELEMETRY_ENABLED: "false"
    ports: ["127.0.0.1:6006:6006"]

volumes:
  errand:
  postgres:
