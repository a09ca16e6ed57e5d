import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from witcap.batching import Baton, abreast, alone, together
from witcap.errors import WitcapError
from witcap.text import rules


class Doubler:
    def __init__(self):
        self.calls = []

    def __call__(self, numbers):
        self.calls.append(numbers)
        if min(numbers) < 0:
            raise WitcapError(f"{min(numbers)} is negative")
        return [2 * number for number in numbers]


def test_a_call_outside_a_batch_runs_at_once():
    assert together(Doubler(), 4) == 8


def test_rows_share_each_call_and_those_behind_catch_up_first():
    step, last = Doubler(), Doubler()

    def work(steps):
        value = steps
        for _ in range(steps):
            value = together(step, value)
        return together(last, value)

    assert abreast(work, [1, 3, 2]) == [4, 48, 16]
    assert step.calls == [[1, 3, 2], [6, 4], [12]] and last.calls == [[2, 8, 24]]


def test_a_fault_in_a_shared_call_reaches_only_its_own_row():
    double = Doubler()

    def work(number):
        try:
            return together(double, number)
        except WitcapError as error:
            return str(error)

    assert abreast(work, [1, -2, 3]) == [2, "-2 is negative", 6]


def test_an_error_that_a_row_lets_through_unwinds_the_others():
    double, ended = Doubler(), []

    def work(number):
        try:
            return 1 / number + together(double, number)
        finally:
            ended.append(number)

    with pytest.raises(ZeroDivisionError):
        abreast(work, [1, 0, 2])
    assert ended == [0, 1] and double.calls == []


def test_a_row_that_is_alone_does_not_wait():
    double = Doubler()

    def work(number):
        return alone(lambda: together(double, number))

    assert abreast(work, [1, 2]) == [2, 4] and double.calls == [[1], [2]]


def test_a_row_can_use_numpys_large_temporaries():
    double = Doubler()
    assert abreast(lambda n: (-(np.full(10**5, together(double, n)) ** 2))[0], [1, 2]) == [-4, -16]


def test_each_row_keeps_its_own_text_rules_and_inference_mode():
    double = Doubler()

    def work(version):
        with rules.using(version), torch.inference_mode(version != 2):
            together(double, version)
            return rules.in_force(), torch.is_inference_mode_enabled()

    with torch.no_grad():
        assert abreast(work, [1, 2, 3]) == [(1, True), (2, False), (3, True)]
        assert not torch.is_grad_enabled() and not torch.is_inference_mode_enabled()


def test_two_threads_run_a_model_at_once_but_never_its_first_call_or_their_own_code():
    baton, both, held = Baton(), threading.Barrier(2, timeout=20), []

    def model(numbers):
        if numbers[0]:
            both.wait()
        else:
            held.append(baton.lock.locked())
        return numbers

    def work(number):
        held.append(baton.lock.locked())
        return together(model, number)

    abreast(work, [0, 0], baton)
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda rows: abreast(work, rows, baton), [[1, 2], [3, 4]]))
    assert found == [[1, 2], [3, 4]] and held == [True] * 7
