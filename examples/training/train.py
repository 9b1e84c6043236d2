import argparse
import logging
import pathlib
import time

import jax
import jax.numpy as jnp
import numpy as np
import optax
import yaml
from flax import serialization
from flax.training import train_state
from seqfit.model import Forecaster
from tqdm import tqdm

log = logging.getLogger("train")


@jax.jit
def train_step(state, x, y):
    loss_fn = lambda p: jnp.mean((state.apply_fn(p, x) - y) ** 2)
    loss, grads = jax.value_and_grad(loss_fn)(state.params)
    return state.apply_gradients(grads=grads), loss


def main():
    ap = argparse.ArgumentParser()
    ap.add_argument("--config", default="configs/small.yaml")
    ap.add_argument("--steps", type=int, default=100)
    ap.add_argument("--workdir", default="runs/latest")
    args = ap.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(name)s %(message)s")
    cfg = yaml.safe_load(open(args.config))
    data = np.loadtxt(cfg["data"], delimiter=",", dtype="float32")[..., None]
    model = Forecaster(cfg["hidden"])
    params = model.init(jax.random.PRNGKey(0), data[: cfg["batch"], :-1])
    state = train_state.TrainState.create(apply_fn=model.apply, params=params, tx=optax.adam(cfg["lr"]))
    rng = np.random.default_rng(0)
    for step in tqdm(range(args.steps), desc="train"):
        batch = data[rng.integers(len(data), size=cfg["batch"])]
        t0 = time.perf_counter()
        state, loss = train_step(state, batch[:, :-1], batch[:, 1:])
        loss = float(loss)
        if step % 10 == 0:
            log.info("step=%d loss=%.4f step_time=%.2fms", step, loss, 1e3 * (time.perf_counter() - t0))
    out = pathlib.Path(args.workdir)
    out.mkdir(parents=True, exist_ok=True)
    (out / "ckpt.msgpack").write_bytes(serialization.to_bytes(state.params))
    log.info("final loss %.4f, saved to %s", loss, out)


if __name__ == "__main__":
    main()
