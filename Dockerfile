# docker build -t weedlens .        (add --build-arg TORCH=cuda for an NVIDIA GPU)
# docker run -p 127.0.0.1:7860:7860 -v weedlens:/data weedlens review
FROM debian:bookworm-slim

# Debian drops old package versions, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/venv \
    && useradd --create-home --uid 1000 user \
    && install -d -o user -g user /data
ENV PATH=/opt/venv/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    WEEDLENS_HOME=/data

WORKDIR /opt/weedlens
ARG TORCH=cpu
COPY requirements.txt .
RUN if [ "$TORCH" = cpu ]; then \
        pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu "torch>=2.8" "torchvision>=0.23"; \
    fi \
    && pip install --no-cache-dir -r requirements.txt

COPY . .
RUN pip install --no-cache-dir --no-deps .

USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 7860
HEALTHCHECK --start-period=120s --timeout=15s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 7860); c.request('GET', '/weedlens/health'); assert c.getresponse().status == 200"]
# Takes any weedlens command. The two apps listen on the container's port 7860.
ENTRYPOINT ["sh", "-c", "case $1 in demo|review) set -- \"$@\" --host 0.0.0.0 --port 7860;; esac; exec weedlens \"$@\"", "sh"]
CMD ["demo"]
