# From the repository's root: docker build -f deploy/Dockerfile -t agentgram .

FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /agentgram ./cmd/agentgram

# Debian 13 has Postgres 17: the wire's own server, and the programs behind backup and restore.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl postgresql-17 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data agentgram \
    && install -d -m 700 -o agentgram /data
COPY --from=build /agentgram /usr/local/bin/agentgram
USER agentgram
WORKDIR /data
ENV AGENTGRAM_LISTEN=0.0.0.0:8080 AGENTGRAM_HOME=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --start-period=30s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["agentgram"]
CMD ["serve"]
