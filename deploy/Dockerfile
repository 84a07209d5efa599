# From the project's folder: docker build -f deploy/Dockerfile -t frontdesk .

FROM python:3.13-slim AS build
WORKDIR /build
COPY pyproject.toml README.md ./
COPY chat_app chat_app
COPY agents agents
COPY public public
# uv, because it keeps to the versions that pyproject.toml pins.
RUN python -m pip install --no-cache-dir uv
RUN python -m venv --without-pip /opt/frontdesk
RUN python -m uv pip install --python /opt/frontdesk --no-cache --compile-bytecode .
# So that search by meaning needs no network. For another model: --build-arg EMBEDDINGS=local:OWNER/NAME
ARG EMBEDDINGS
RUN HF_HUB_CACHE=/opt/models /opt/frontdesk/bin/frontdesk fetch-model $EMBEDDINGS

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home --home-dir /var/lib/frontdesk frontdesk
COPY --from=build /opt/frontdesk /opt/frontdesk
COPY --from=build --chown=frontdesk /opt/models /opt/models
ENV HF_HUB_CACHE=/opt/models
ENV PATH=/opt/frontdesk/bin:$PATH FRONTDESK_HOME=/var/lib/frontdesk FRONTDESK_LOG=json
USER frontdesk
# It serves the workspaces in /srv/agents, or else the demos.
WORKDIR /srv
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["frontdesk"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser"]
