FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/install scripts/packages.txt scripts/
RUN scripts/install build
COPY . .
RUN scripts/build

FROM debian:12-slim
COPY scripts/install scripts/packages.txt /tmp/packages/
RUN /tmp/packages/install run \
    && rm -rf /tmp/packages /var/lib/apt/lists/* \
    && useradd --system --groups audio beatd
COPY --from=build /src/build/bin/beatd /src/build/bin/beatctl /src/build/bin/beatbridge /usr/local/bin/
USER beatd
ENTRYPOINT ["beatd"]
CMD ["serve", "--device", "null"]
