# docker compose up --detach --build --wait
# docker compose exec web goldnote account     prints the link that creates the first account
name: goldnote

x-goldnote: &goldnote
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    DATABASE_URL_FILE: /secrets/database_url
    REDIS_URL_FILE: /secrets/redis_url
    # For other machines, put a TLS proxy in front and set this to its https:// address.
    GOLDNOTE_URL: ${GOLDNOTE_URL:-http://localhost:8000}
    # The container listens on its own network, and its port is published on loopback alone.
    GOLDNOTE_ALLOW_PLAIN_HTTP: "1"
  env_file:
    - path: .env
      required: false
  volumes:
    - data:/data
    - secrets:/secrets:ro
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, goldnote, health]
    interval: 60s
    timeout: 30s
    start_period: 60s

services:
  web:
    <<: *goldnote
    command: [goldnote, web, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      # Not through a proxy, which Docker can set for every container.
      test: [CMD, env, no_proxy=*, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/ready/')"]
      interval: 15s
      timeout: 10s
      start_period: 60s

  # Either worker scales: docker compose up --detach --scale models-worker=3
  data-worker:
    <<: *goldnote
    command: [goldnote, worker, data]

  models-worker:
    <<: *goldnote
    command: [goldnote, worker, models]

  scheduler:
    <<: *goldnote
    command: [goldnote, scheduler]

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    # By default PostgreSQL logs a failed statement and its row, which can hold a note.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_PASSWORD_FILE: /docker-entrypoint-initdb.d/superuser_password
    volumes:
      - database:/var/lib/postgresql/data
      # On its first start the image runs role.sql. Goldnote's containers never see the superuser's password.
      - database-set-up:/docker-entrypoint-initdb.d:ro
    depends_on:
      make-secrets: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, goldnote]
      interval: 5s
      retries: 20

  # It keeps nothing on disk: the scheduler resends from the job table.
  redis:
    image: redis:7.2-bookworm
    restart: unless-stopped
    command: [redis-server, /secrets/redis.conf, --save, ""]
    volumes:
      - secrets:/secrets:ro
    depends_on:
      make-secrets: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/redis_password) redis-cli ping | grep -q PONG"]
      interval: 5s
      retries: 20

  make-secrets:
    image: redis:7.2-bookworm
    working_dir: /secrets
    entrypoint:
      - sh
      - -ec
      - |
        for file in database_password redis_password ../set-up/superuser_password; do
          [ -s $$file ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > $$file
        done
        echo "postgresql://goldnote:$$(cat database_password)@postgres:5432/goldnote" > database_url
        echo "redis://:$$(cat redis_password)@redis:6379/0" > redis_url
        echo "requirepass $$(cat redis_password)" > redis.conf
        echo "CREATE ROLE goldnote LOGIN PASSWORD '$$(cat database_password)';" > ../set-up/role.sql
        echo "CREATE DATABASE goldnote OWNER goldnote;" >> ../set-up/role.sql
    volumes:
      - secrets:/secrets
      - database-set-up:/set-up

volumes:
  data:
  database:
  database-set-up:
  secrets:
