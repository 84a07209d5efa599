# PostgreSQL, replicas and nginx on one machine. Settings go in .env, beside this file: see docs/deployment.md.
name: frontdesk

x-replica: &replica
  build: {context: .., dockerfile: deploy/Dockerfile}
  env_file: .env
  deploy:
    replicas: ${REPLICAS_EACH:-1}    # Half the cores.
  environment:
    FRONTDESK_DATABASE_URL: ${FRONTDESK_DATABASE_URL:-postgresql://frontdesk@postgres/frontdesk}
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    FRONTDESK_PUBLIC_URL: ${FRONTDESK_PUBLIC_URL:-http://localhost:8080}
    FORWARDED_ALLOW_IPS: "*"    # Their ports are not published, so requests come through nginx.
  volumes:
    - ${WORKSPACES:-../agents}:/srv/agents:ro
  depends_on:
    postgres: {condition: service_healthy}
  init: true    # Reaps what tools and MCP servers leave behind.
  stop_grace_period: 200s    # A running turn has 180 by default.
  restart: unless-stopped

services:
  # Two groups, so that one can serve while the other is replaced.
  frontdesk-1: *replica
  frontdesk-2: *replica

  nginx:
    image: nginx:stable
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
    depends_on:
      # nginx looks their addresses up as it starts.
      frontdesk-1: {condition: service_healthy, restart: true}
      frontdesk-2: {condition: service_healthy, restart: true}
    restart: unless-stopped

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: frontdesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, frontdesk]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
