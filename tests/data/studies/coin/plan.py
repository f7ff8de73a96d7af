from .cells import Flips


def pilot(inputs):
    design = inputs.design
    return [Flips(coin=coin, stream="pilot", seed=0, count=design.flips) for coin in design.coins]


def main(inputs):
    design = inputs.design
    for coin in design.coins:
        for seed in design.seeds:
            labels = {"coin": coin.path, "seed": seed}
            yield Flips(coin=coin, stream="main", seed=seed, count=design.flips, labels=labels)
