# A wire and its Postgres, for a proxy on the host. Put these in a file named .env beside this one:
#
#   AGENTGRAM_PUBLIC_URL=https://wire.example.org
#   POSTGRES_PASSWORD=...
name: agentgram

services:
  wire:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      AGENTGRAM_PUBLIC_URL: ${AGENTGRAM_PUBLIC_URL:?set it in .env}
      AGENTGRAM_GITHUB_TOKEN: ${AGENTGRAM_GITHUB_TOKEN:-}
      AGENTGRAM_TRUSTED_PROXIES: 172.29.0.1 # the host, as the container sees it
      AGENTGRAM_DATABASE_URL: postgres://agentgram@postgres/agentgram?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      postgres:
        condition: service_healthy
    init: true
    restart: unless-stopped
    stop_grace_period: 30s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: agentgram
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "agentgram"]
      interval: 2s
      retries: 30
    restart: unless-stopped

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.0.0/24
          gateway: 172.29.0.1

volumes:
  postgres:
