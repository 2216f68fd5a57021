# Nabi behind HTTPS on a rented server. docs/hosting.md has the steps.
name: nabi

services:
  nabi:
    build: .
    restart: unless-stopped
    stop_grace_period: 2m # for the last backup
    environment:
      NABI_URL: https://${NABI_DOMAIN:?Put NABI_DOMAIN=your.domain in a file named .env}
      NABI_BACKUP: /backup
    volumes:
      - data:/data
      - type: bind
        source: ${NABI_BACKUP_FOLDER:?Put NABI_BACKUP_FOLDER=/a/folder in a file named .env}
        target: /backup
        bind:
          create_host_path: false # a missing folder may be a disk that is not mounted

  caddy:
    image: caddy:2
    restart: unless-stopped
    depends_on:
      - nabi
    environment:
      NABI_DOMAIN: ${NABI_DOMAIN}
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  data:
  certificates:
