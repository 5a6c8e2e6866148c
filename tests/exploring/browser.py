"""A real notebook server on loopback, and headless Chromium looking at it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
PATIENCE = 120  # seconds


@contextmanager
def notebook_page(folder, cells):
    """A page on which these cells have been started."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "widget.ipynb")
    with _server(folder) as (url, token), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page = browser.new_page(viewport={"width": 1300, "height": 1000})
        page.set_default_timeout(1000 * PATIENCE)
        page.goto(f"{url}notebooks/widget.ipynb?token={token}")
        page.wait_for_function(f"{KERNEL}?.status == 'idle'")
        run(page, "notebook:run-all-cells")
        yield page
        browser.close()


def run(page, command, arguments=None):
    """Run one of the notebook's own commands, and wait for it."""
    script = "async ([id, given]) => { await jupyterapp.commands.execute(id, given) }"
    page.evaluate(script, [command, arguments or {}])


def python(page, code):
    """What this code prints in the notebook's kernel."""
    script = """async ([kernel, code]) => {
        const running = kernel.requestExecute({ code });
        let printed = "";
        running.onIOPub = ({ content }) => { printed += content.text ?? content.evalue ?? ""; };
        await running.done;
        return printed;
    }"""
    return page.evaluate(script, [page.evaluate_handle(KERNEL), code]).strip()


@contextmanager
def _server(folder):
    token = secrets.token_hex(16)
    homes = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
        f"--IdentityProvider.token={token}",
    ]
    server = subprocess.Popen(
        [sys.executable, "-m", "notebook", *options],
        cwd=folder,
        env=os.environ | dict.fromkeys(homes, str(folder / "home")),
        stderr=subprocess.DEVNULL,
    )
    try:
        record, deadline = folder / "home" / f"jpserver-{server.pid}.json", time.time() + PATIENCE
        while not (record.exists() and record.read_text().endswith("}")):
            assert server.poll() is None, "The notebook server stopped."
            assert time.time() < deadline, "The notebook server did not start."
            time.sleep(0.1)
        yield json.loads(record.read_text())["url"], token
    finally:
        server.terminate()
        server.wait()
