"""An OpenAI-compatible transcription server on the smallest Whisper model. It prints its address once it is ready."""

import io
import json
import wave
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
from transformers import pipeline

RATE = 16_000
recognise = pipeline("automatic-speech-recognition", "openai/whisper-tiny")


def samples(recording):
    with wave.open(io.BytesIO(recording)) as file:
        sound = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 32768
        step = file.getframerate() / RATE
    return np.interp(np.arange(0, len(sound), step), np.arange(len(sound)), sound).astype(np.float32)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form = BytesParser().parsebytes(head + self.rfile.read(int(self.headers["Content-Length"])))
        parts = {p.get_param("name", header="content-disposition"): p.get_payload(decode=True) for p in form.walk()}
        if self.path != "/v1/audio/transcriptions" or parts.get("response_format") != b"verbose_json":
            self.send_error(400)
            return
        sound = samples(parts["file"])
        heard = recognise(sound, return_timestamps=True, generate_kwargs={"language": "en"})
        segments = [
            {"text": c["text"], "start": c["timestamp"][0], "end": c["timestamp"][1] or len(sound) / RATE}
            for c in heard["chunks"]
        ]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"text": heard["text"], "segments": segments}).encode())


server = HTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
server.serve_forever()
