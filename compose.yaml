# Lorebase on Qdrant and PostgreSQL. See docs/compose.md.
name: lorebase

x-lorebase: &lorebase
  build: .
  restart: unless-stopped
  # Reaps what a killed parser leaves behind.
  init: true
  # Requests under way get 60 seconds, and the indexes 20 more.
  stop_grace_period: 90s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    LOREBASE_API_KEY: ${LOREBASE_API_KEY:?set LOREBASE_API_KEY to the key that callers must send}
    # Replicas need the same one, to share the keys of chat models that are added while serving.
    LOREBASE_SECRET_KEY: ${LOREBASE_SECRET_KEY:-}
    LOREBASE_DATABASE_URL: postgres://lorebase@postgres/lorebase
    # Outside the address, so that it may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:-lorebase}
    LOREBASE_QDRANT_URL: http://qdrant:6334
    LOREBASE_QDRANT_API_KEY: ${QDRANT_API_KEY:-lorebase}
    LOREBASE_CHAT_URL: ${LOREBASE_CHAT_URL:-}
    LOREBASE_CHAT_MODEL: ${LOREBASE_CHAT_MODEL:-}
    LOREBASE_CHAT_API_KEY: ${LOREBASE_CHAT_API_KEY:-}
    HF_ENDPOINT: ${HF_ENDPOINT:-}
  networks: [default, stores]
  depends_on:
    postgres: { condition: service_healthy }
    qdrant: { condition: service_started }

services:
  lorebase:
    <<: *lorebase
    ports: ["${PORT:-8080}:8080"]
    volumes: ["data:/data", "models:/models"]

  replica:
    <<: *lorebase
    profiles: [replica]
    ports: ["${REPLICA_PORT:-8081}:8080"]
    volumes: ["replica-data:/data", "models:/models"]

  postgres:
    image: postgres:17.6-bookworm
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: lorebase
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-lorebase}
    networks: [stores]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which is closed while the image sets up a new database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=lorebase]
      interval: 5s
      start_period: 1m

  qdrant:
    image: qdrant/qdrant:v1.18.3
    restart: unless-stopped
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:-lorebase}
      QDRANT__TELEMETRY_DISABLED: "true"
    networks: [stores]
    volumes: ["qdrant:/qdrant/storage"]
    healthcheck:
      # The image has no HTTP client.
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/6334"]
      interval: 5s
      start_period: 5m

  ollama:
    image: ollama/ollama:0.24.0
    profiles: [ollama]
    restart: unless-stopped
    volumes: ["ollama:/root/.ollama"]
    healthcheck:
      test: [CMD, ollama, list]
      interval: 10s

networks:
  stores:
    internal: true

volumes:
  data:
  replica-data:
  models:
  postgres:
  qdrant:
  ollama:
