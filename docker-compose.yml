# The API, workers, PostgreSQL and S3 storage on one host. docs/deployment.md has the steps.
# .env must set POSTGRES_PASSWORD and STORAGE_SECRET, and may hold any CROSSVIEW_ setting.
name: crossview

x-storage-key: &storage-key
  AWS_ACCESS_KEY_ID: crossview
  AWS_SECRET_ACCESS_KEY: ${STORAGE_SECRET:?set STORAGE_SECRET in .env}

x-crossview: &crossview
  image: crossview:cpu
  pull_policy: build  # never a registry's image of the same name
  build: { context: ., dockerfile: docker/Dockerfile, target: cpu }
  env_file: [{ path: .env, required: false }]
  environment:
    <<: *storage-key
    AWS_ENDPOINT_URL: http://storage:8333
    AWS_ALLOW_HTTP: "true"
    CROSSVIEW_STORAGE_URL: s3://crossview
    CROSSVIEW_DATABASE_URL: postgresql://crossview@postgres:5432/crossview
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}  # a URL would need it escaped
  depends_on:
    postgres: { condition: service_healthy }
    bucket: { condition: service_completed_successfully }
  init: true
  restart: unless-stopped
  stop_grace_period: 60s  # time to drain
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-worker: &worker
  <<: *crossview
  command: [worker]
  volumes: ["models:/models"]
  healthcheck:  # each heartbeat touches this file
    test: [CMD-SHELL, "find /data/workers/alive -mmin -1 | grep -q ."]
    interval: 10s
    start_period: 10m  # the first start downloads and compiles the models

services:
  api:
    <<: *crossview
    command: [serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    ports: ["${API_ADDRESS:-127.0.0.1:8000}:8000"]
    volumes: ["incoming:/data"]
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/healthz', trust_env=False).raise_for_status()"]
      interval: 10s
      start_period: 1m

  worker:
    <<: *worker
    deploy:
      replicas: ${WORKERS:-2}  # each uses one core

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    image: crossview:cuda
    build: { context: ., dockerfile: docker/Dockerfile, target: cuda }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: crossview
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:  # over TCP, since the image's first, temporary server answers on its socket
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, crossview]
      interval: 5s
      start_period: 1m

  storage:
    image: &seaweedfs chrislusf/seaweedfs:4.18
    entrypoint: [weed]
    command: [server, -s3, -dir=/data, -ip=storage, -ip.bind=0.0.0.0, -volume.max=0, -master.volumeSizeLimitMB=1024]
    environment: *storage-key
    volumes: ["videos:/data"]
    restart: unless-stopped
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 1m

  bucket:
    image: *seaweedfs
    entrypoint: [sh, -c]
    command: ["echo s3.bucket.create -name crossview | weed shell -master=storage:9333"]
    depends_on:
      storage: { condition: service_healthy }

volumes:
  database:
  incoming:
  models:
  videos:
