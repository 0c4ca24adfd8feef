"""Tiny wheels for uv to install, so that no test asks an index."""

import zipfile


def write_wheels(folder, names):
    """Each name is such as `nut-1`. One that starts with `pytest_` is a plugin."""
    folder.mkdir(parents=True)
    for stem in names:
        name, version = stem.split("-")
        files = {
            "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            "RECORD": f"{name}.py,,\n{stem}.dist-info/METADATA,,\n",
        }
        if name.startswith("pytest_"):
            files["entry_points.txt"] = f"[pytest11]\n{name} = {name}\n"
        with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{name}.py", f"VERSION = {version}")
            for file, text in files.items():
                wheel.writestr(f"{stem}.dist-info/{file}", text)


def offer_wheels(folder, monkeypatch, names):
    write_wheels(folder / "wheels", names)
    (folder / "uv.toml").write_text('no-index = true\nfind-links = ["wheels"]\n')
    monkeypatch.setenv("UV_CONFIG_FILE", str(folder / "uv.toml"))
    monkeypatch.setenv("UV_CACHE_DIR", str(folder / "uv"))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
