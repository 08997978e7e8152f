# From the top of the checkout: docker build -f deploy/Dockerfile -t tufa .

FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN ./dev package

FROM debian:12-slim
COPY --from=build /src/build/tufa_*.deb /tmp/
# Kubernetes can tell only of a number that it is not root.
RUN groupadd --gid 10001 tufa \
    && useradd --uid 10001 --gid tufa --no-create-home --shell /usr/sbin/nologin tufa \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/tufa_*.deb ca-certificates \
    && rm -rf /tmp/tufa_*.deb /var/lib/apt/lists/*
USER 10001:10001
EXPOSE 5433 9464 50051
ENTRYPOINT ["tufa"]
CMD ["serve", "--config", "/etc/tufa/tufa.toml"]
