# Build from the repository's root: docker build -f docker/Dockerfile -t errand .
FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock build.rs ./
COPY migrations migrations
COPY src src
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo build --locked --release && cp target/release/errand /errand

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates chromium chromium-headless-shell curl ffmpeg \
        fonts-liberation fonts-noto-cjk fonts-noto-color-emoji tini webext-ublock-origin-chromium xvfb \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home errand \
    && install -d -o errand /data
COPY --from=build /errand /usr/local/bin/errand
USER 10001
ENV ERRAND_LISTEN=0.0.0.0:8420 ERRAND_DATA_DIR=/data
EXPOSE 8420
HEALTHCHECK CMD ["curl", "-fsS", "http://127.0.0.1:8420/readyz"]
# The init reaps the helpers that a killed Chromium leaves.
ENTRYPOINT ["tini", "--", "errand"]
CMD ["serve"]
