FROM rust:1.95.0-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --bin lorebase \
    && install --strip target/release/lorebase /usr/local/bin/lorebase

FROM debian:12.11-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git fonts-wqy-microhei \
        tesseract-ocr tesseract-ocr-chi-sim tesseract-ocr-chi-tra \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home lorebase \
    && install -d -o lorebase -g lorebase /data /models
COPY --from=build /usr/local/bin/lorebase /usr/local/bin/lorebase

USER 10001:10001
WORKDIR /home/lorebase
# An address beyond loopback needs a key, so the service does not start without LOREBASE_API_KEY.
ENV LOREBASE_DATA=/data LOREBASE_LISTEN=0.0.0.0:8080 HF_HOME=/models
VOLUME ["/data", "/models"]
EXPOSE 8080
# A new replica is not ready until it has built its keyword indexes.
HEALTHCHECK --interval=10s --timeout=8s --start-period=10m \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["lorebase"]
CMD ["serve"]
