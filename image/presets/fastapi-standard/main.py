from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

app = FastAPI(title="My app")


@app.get("/health")
def health() -> dict[str, str]:
    return {"status": "ok"}


@app.get("/api/hello")
def hello(name: str = "world") -> dict[str, str]:
    return {"message": f"Hello, {name}"}


# Keep this last: it takes every path that no route above has.
app.mount("/", StaticFiles(directory="public", html=True))
