ARG RELEASE=13

FROM debian:${RELEASE}-slim AS build
WORKDIR /src
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
COPY scripts/install scripts/toolchain scripts/packages.txt scripts/
RUN scripts/install build deb && scripts/toolchain /opt/toolchain
ENV PATH=/opt/toolchain/bin:$PATH
COPY . .
RUN scripts/build && cpack --config build/CPackConfig.cmake -B /deb

# The package names the libraries that this release of Debian needs.
FROM debian:${RELEASE}-slim
COPY --from=build /deb/*.deb /tmp/deb/
RUN apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends /tmp/deb/*.deb \
    && rm -rf /tmp/deb /var/lib/apt/lists/* \
    && useradd --system --groups audio beatd
USER beatd
ENTRYPOINT ["beatd"]
CMD ["serve", "--device", "null"]
