"""The web console: static files that talk to the JSON API."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles


def mount(app: FastAPI) -> None:
    app.mount("/console", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
