# Two images, which differ only in their build of torch:
#   docker build --file docker/Dockerfile --target cpu --tag crossview:cpu .
#   docker build --file docker/Dockerfile --target cuda --tag crossview:cuda .
# The CUDA libraries come with torch's wheel, so the host supplies only the driver.

FROM python:3.11-slim-bookworm AS builder
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/constraints.txt PATH=/opt/crossview/bin:$PATH
RUN python -m venv /opt/crossview
COPY constraints.txt /source/

FROM builder AS cpu-packages
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch
COPY . /source
RUN pip install /source

FROM builder AS cuda-packages
RUN pip install torch
COPY . /source
RUN pip install /source

FROM python:3.11-slim-bookworm AS runtime
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --create-home crossview && install -d -o crossview /data /models
ENV PATH=/opt/crossview/bin:$PATH CROSSVIEW_DATA_DIR=/data CROSSVIEW_MODELS_DIR=/models
USER 10001
VOLUME ["/data", "/models"]
EXPOSE 8000
ENTRYPOINT ["crossview"]
CMD ["serve", "--host", "0.0.0.0"]

FROM runtime AS cuda
COPY --from=cuda-packages /opt/crossview /opt/crossview
ENV CROSSVIEW_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM runtime AS cpu
COPY --from=cpu-packages /opt/crossview /opt/crossview
