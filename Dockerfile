FROM python:3.12-slim

RUN useradd --uid 1000 --create-home nabi && install --directory --owner nabi /data
USER 1000
WORKDIR /home/nabi/app
ENV PATH=/home/nabi/.local/bin:$PATH \
    PIP_NO_CACHE_DIR=1 \
    NABI_DATA=/data/gallery \
    NABI_HOST=0.0.0.0

# PyTorch's CPU build is a tenth the size of the default. For a GPU, build with --build-arg TORCH_INDEX=
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY --chown=1000 requirements.txt .
RUN pip install --user ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} --constraint requirements.txt torch torchvision \
    && pip install --user --requirement requirements.txt

# The weights are fetched now, so that a start needs no connection.
COPY --chown=1000 . .
RUN pip install --user --no-deps . \
    && python -c "from reid_core.networks import backbones; from reid_core.vision import Vision; Vision().load(backbones.REGISTRY[backbones.DEFAULT])"

VOLUME /data
EXPOSE 7860
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:7860/healthz')"]
CMD ["nabi", "serve"]
