"""The parts of the window benchmark. Each yields what it measured, the figure and the goal."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from mlstudio.data.gallery import SAMPLES
from mlstudio.gui.state.sources import Import, Shape
from tests.benchmarks.driver import Driver, Paints


def since_launch():
    return time.time() - float(os.environ["STARTED"])


def ms(seconds):
    return f"{1000 * seconds:.0f} ms"


def start():
    with Driver() as app:
        painted = []
        Paints(app.window.start_page.open_button, lambda: painted.append(since_launch()))
        app.until(lambda: painted)
        yield "Start to the start page, warm", f"{painted[0]:.2f} s", "1.5 s"
        app.window.open(SAMPLES[0])
        app.until(app.shows_finished_model)
        yield "Start to a trained picture, warm", f"{since_launch():.2f} s", ""


def first_launch():
    with Driver() as app:
        app.window.open(SAMPLES[0])
        app.until(lambda: app.studio and app.studio.isVisible())
        app.longest_pause()
        app.until(app.shows_finished_model)
        yield "First launch ever, to a trained picture", f"{since_launch():.1f} s", "15 s"
        yield "Longest pause while it compiles", ms(app.longest_pause()), ""


def sliders():
    drags = {
        "kmeans": ("n_clusters", range(2, 12)),
        "cart": ("max_depth", range(2, 12)),
        "linear-svm": ("C", [10 ** (power / 2) for power in range(-4, 6)]),
        "svm": ("C", [10 ** (power / 2) for power in range(-4, 6)]),
    }
    with Driver() as app:
        app.window.open(Shape("moons", "Moons", size=1000, noise=0.4))
        app.settle()
        shown = []
        app.watch_plot(lambda _: app.shows_finished_model() and shown.append(time.perf_counter()))
        for key, (name, values) in drags.items():
            app.studio.setup.choose(key)
            times = []
            for value in values:
                app.settle()
                shown.clear()
                moved = time.perf_counter()
                app.studio.setup.set(name, value)
                app.until(lambda: shown)
                times.append(shown[0] - moved)
            figure = f"{ms(statistics.median(times))} (worst {ms(max(times))})"
            yield f"Parameter change to a new boundary, 1,000 rows, {key}", figure, "50 ms"


def write_table(folder, n_rows, n_columns=20):
    import polars as pl

    from tests.benchmarks.cases import supervised

    X, y, *_ = supervised(n_rows, n_columns - 1, 3, seed=0)
    path = Path(folder) / f"{n_rows}.csv"
    pl.DataFrame(X.round(5)).with_columns(label=pl.Series(list("abc")).gather(y)).write_csv(path)
    return path


def frames_a_second(app, move):
    pictures = []
    watcher = app.watch_plot(lambda picture: picture in pictures[-1:] or pictures.append(picture))
    end = time.perf_counter() + 3
    seconds = app.until(lambda: move() or time.perf_counter() > end)
    watcher.deleteLater()
    return f"{len(pictures) / seconds:.0f} a second"


def million():
    with tempfile.TemporaryDirectory() as folder:
        path = write_table(folder, 1_000_000)
        with Driver() as app:
            app.settle()
            app.longest_pause()
            app.window.open(Import(path))
            app.settle()
            trainer, view = app.studio.trainer, app.studio.model_tab.plot.view
            for key in ("kmeans", "linear-svm", "cart"):
                app.studio.setup.choose(key)
                app.settle()
            pause = ms(app.longest_pause())
            yield "Longest pause, loading 1M x 20 and training each algorithm", pause, "100 ms"

            pan = frames_a_second(app, lambda: view.translateBy(x=view.viewRect().width() / 4000))
            zoom = frames_a_second(app, lambda: view.scaleBy((0.9995, 0.9995)))
            yield "New pictures of 1M points while panning", pan, "30"
            yield "New pictures of 1M points while zooming", zoom, "30"
            app.studio.setup.choose("kmeans")
            app.settle()

            def next_step(trainer=trainer):
                """Forty steps a second, which is more than the film ever asks for."""
                step = int(40 * time.perf_counter()) % len(trainer.frame.moments)
                if step != trainer.position:
                    trainer.seek(step)

            film = frames_a_second(app, next_step)
            yield "New pictures of 1M points while the model changes", film, "30"

            for key in ("kmeans", "linear-svm", "cart"):
                app.studio.setup.choose(key)
                app.settle()
                seconds, stops = trainer.frame.seconds, []
                for share in (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.1, 1.4):
                    trainer.train()
                    app.wait(share * seconds)
                    trainer.stop()
                    stops.append(app.until(lambda: not trainer.worker.busy))
                yield f"Stop on 1M x 20, worst of 10 moments, {key}", ms(max(stops)), "200 ms"


def watching():
    from mlstudio.core.steps import finish

    cases = [
        ("kmeans", 1_000_000, {"n_clusters": 24, "tol": 0}),
        ("cart", 1_000_000, {}),
        ("svm", 50_000, {}),
    ]
    with tempfile.TemporaryDirectory() as folder, Driver() as app:
        for key, n_rows, settings in cases:
            app.window.open(Import(write_table(folder, n_rows)))
            app.settle()
            trainer, setup = app.studio.trainer, app.studio.setup
            setup.choose(key)
            setup.adopt(setup.algorithm(**settings))
            watched, unwatched = [], []
            for _ in range(3):
                app.settle()
                began = time.perf_counter()
                finish(setup.estimator().training(trainer.stage.training))
                unwatched.append(time.perf_counter() - began)
                trainer.train()
                watched.append(app.until(lambda trainer=trainer: not trainer.is_training))
            figure = f"{min(watched) / min(unwatched):.2f}x of {min(unwatched):.1f} s"
            yield f"Watched fit against an unwatched one, {key}, {n_rows:,} x 20", figure, "1.25x"
