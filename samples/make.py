"""Writes the made-up samples beside this file. It needs NumPy, pandas and Pillow."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

HERE = Path(__file__).parent
rng = np.random.default_rng(0)


def low_rank(rows, columns, rank):
    return rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, columns))


def hide(values, share):
    return np.where(rng.random(values.shape) < share, np.nan, values)


def save_grid(name, values, row, column, first=1):
    rows = pd.Index([f"{row}{first + i}" for i in range(len(values))], name="id")
    columns = [f"{column}{1 + j}" for j in range(values.shape[1])]
    pd.DataFrame(values, rows, columns).to_csv(HERE / name, na_rep="NA", float_format="%g")


def tables():
    intensities = 50 + 14 * low_rank(34, 40, 2) + rng.normal(size=(34, 40))
    intensities = intensities.round(1).clip(0)
    table = hide(intensities, 0.15)
    table[:, -1] = np.nan
    save_grid("table.csv", table[:30], "s", "peak")
    save_grid("new_rows.csv", table[30:], "s", "peak", first=31)
    save_grid("weights.csv", rng.integers(1, 4, (30, 40)), "s", "peak")
    save_grid("spikes.csv", table[:30] + 500 * (rng.random((30, 40)) < 0.02), "s", "peak")
    save_grid("votes.csv", hide(low_rank(40, 16, 2) > 0, 0.15), "member", "bill")


def ratings():
    stars = np.rint(3.2 + 0.8 * low_rank(60, 40, 2) + 0.3 * rng.normal(size=(60, 40))).clip(1, 5)
    cells = rng.permutation(stars.size)[:900]
    lines = [(f"u{k // 40 + 1}", f"film{k % 40 + 1}", int(stars.flat[k])) for k in cells]
    frame = pd.DataFrame(lines, columns=["user", "item", "rating"])
    train, test = frame[:850], frame[850:]
    again = train[:5].assign(rating=3)
    stranger = test[:1].assign(user="newcomer")
    pd.concat([again, train]).to_csv(HERE / "ratings.csv", index=False)
    pd.concat([test, stranger]).to_csv(HERE / "pairs.csv", index=False)


def known_answers():
    truth = rng.integers(-3, 4, (30, 3)) @ rng.integers(-3, 4, (3, 30))
    np.savetxt(HERE / "truth.csv", truth, "%d", ",")
    lines = [f"{i + 1} {j + 1} {truth[i, j]}" for i, j in np.argwhere(rng.random((30, 30)) < 0.6)]
    header = ["%%MatrixMarket matrix coordinate integer general", f"30 30 {len(lines)}"]
    (HERE / "matrix.mtx").write_text("\n".join([*header, *lines, ""]))

    factor, a = rng.normal(size=(8, 2)), rng.choice(np.int8([-1, 1]), (200, 8, 8))
    y = (a * (factor @ factor.T)).sum(axis=(1, 2))
    y[:20] += 50 * rng.normal(size=20)
    np.savez_compressed(HERE / "problem.npz", a=a, y=y)


def pictures():
    photo = Image.open(HERE / "images/camera.png").crop((200, 90, 328, 218))
    mask = Image.new("L", photo.size)
    for line in rng.integers(0, 128, (6, 4)):
        ImageDraw.Draw(mask).line(line.tolist(), fill=255, width=2)
    damaged = Image.composite(mask, photo, mask)
    damaged.save(HERE / "photo.png")
    mask.save(HERE / "scratches.png")
    Image.merge("LA", [damaged, mask.point(lambda level: 255 - level)]).save(HERE / "erased.png")

    frames = np.repeat([np.asarray(photo.resize((32, 32)))], 12, axis=0)
    (HERE / "frames").mkdir(exist_ok=True)
    for t, frame in enumerate(frames):
        frame[22:30, 2 * t : 2 * t + 8] = 255
        Image.fromarray(frame).save(HERE / f"frames/{t:02}.png")
    video = b"".join(b"FRAME\n" + frame.tobytes() for frame in frames)
    (HERE / "clip.y4m").write_bytes(b"YUV4MPEG2 W32 H32 F6:1 Cmono XCOLORRANGE=FULL\n" + video)


tables()
ratings()
known_answers()
pictures()
