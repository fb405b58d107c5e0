from collections import Counter
from hashlib import sha256

import pytest

from rymd.game.cards import standard_cards
from rymd.game.chance import coin, deal, seed_hash
from rymd.game.state import Game

CARDS = standard_cards()
COLOURS = ("orange", "green", "purple")


def test_the_space_pile_has_72_cards_in_the_listed_order():
    def thrice(kind):
        return [f"{kind}:{colour}" for colour in COLOURS for _ in range(3)]

    robots = [f"robot:{c}:{part}" for c in COLOURS for part in ("head", "torso", "legs")]
    plain = ["drone"] * 9 + ["loot"] * 9 + ["crew"] * 18
    assert list(CARDS.space) == (
        thrice("scanner") + robots + thrice("crystal") + thrice("power") + plain
    )


def test_the_danger_pile_has_four_fights_and_then_four_like_flights():
    table = [(-2, 1, 2, 3), (-1, 0, 1, 2), (0, 1, 1, 2), (0, 2, 2, 3)]
    assert list(CARDS.dangers) == [
        (f"{kind}-{number}", kind, outcomes)
        for kind in ("fight", "flight")
        for number, outcomes in enumerate(table, 1)
    ]


def test_the_damage_pile_has_28_cards_of_three_costs():
    counts = Counter((card, CARDS.damage_vp[card]) for card in CARDS.damage)
    assert list(counts.items()) == [
        (("alien-invasion", -1), 7),
        (("fire-onboard", -2), 14),
        (("hull-breach", -3), 7),
    ]


@pytest.mark.parametrize("seed", ["0", "", "rymdfärd 🚀", "a:b"])
def test_a_pile_is_sorted_by_the_hash_of_seed_pile_and_number(seed):
    def shuffled(pile, cards):
        keys = [sha256(f"{seed}:{pile}:{n}".encode()).hexdigest() for n in range(len(cards))]
        return [card for _, card in sorted(zip(keys, cards, strict=True))]

    dealt = deal(seed, CARDS)
    assert dealt.space == shuffled("space", CARDS.space)
    assert dealt.dangers == shuffled("danger", CARDS.dangers)
    assert dealt.damage == shuffled("damage", CARDS.damage)


def test_hands_pass_right_when_the_coins_first_byte_is_odd():
    seen = set()
    for number in range(20):
        byte = sha256(f"{number}:coin:2".encode()).digest()[0]
        seen.add((byte % 2, coin(str(number), 2)))
    assert seen == {(1, "right"), (0, "left")}


def test_the_coin_is_tossed_anew_each_round():
    assert len({tuple(Game(2, str(seed)).deal.directions) for seed in range(100)}) == 8


def test_the_seed_hash_is_its_sha256_in_hex():
    assert seed_hash("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
