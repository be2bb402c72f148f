# From the repository's root: docker build --file deploy/Dockerfile --tag teosel .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --features matrix && deploy/make-root target/release/teosel /image

FROM scratch
COPY --from=build /image/ /
USER 65532:65532
WORKDIR /data
VOLUME /data
ENV DATABASE_URL=sqlite:/data/teosel.db MATRIX_FOLDER=/data/matrix PATH=/usr/local/bin
ENTRYPOINT ["teosel"]
CMD ["discord"]
