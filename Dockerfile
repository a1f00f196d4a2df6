FROM python:3.12-slim-bookworm

COPY requirements.txt /tmp/goldnote/
RUN pip install --no-cache-dir --no-deps --requirement /tmp/goldnote/requirements.txt

COPY . /tmp/goldnote/
RUN pip install --no-cache-dir --no-deps /tmp/goldnote \
    && rm -r /tmp/goldnote \
    && useradd --uid 10001 --create-home goldnote \
    && install --directory --owner goldnote --mode 700 /data

ENV GOLDNOTE_HOME=/data GOLDNOTE_LOG_LEVEL=INFO PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["goldnote", "serve", "--host", "0.0.0.0"]
