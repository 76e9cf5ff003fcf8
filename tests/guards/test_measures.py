"""Durations, and measures in another unit than their source's."""

import pytest

from tests.guards.test_support_answers import assert_only_right_passes, stopped

TRAINS = [
    {"train": "IC512", "departs": "08:15", "arrives": "10:45"},
    {"train": "NJ40", "departs": "22:10", "arrives": "06:55"},
]


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("It leaves at 8:15 AM and arrives at 10:45 AM, after {}.", "2.5 hours", "3.5 hours"),
        ("08:15 to 10:45 is {}.", "2 hours and 30 minutes", "2 hours and 20 minutes"),
        ("08:15 to 10:45 is {}.", "150 minutes", "30 minutes"),
        ("| Train |\n| IC512 | 08:15 | 10:45 |\n| NJ40 | 22:10 | 06:55 | {} |", "8h 45m", "2h 30m"),
        ("- Departs: 22:10\n- Arrives: 06:55\n- Duration: {}", "8 hr 45 min", "15 hr 15 min"),
        ("08:15 出发，10:45 到达，历时 {}。", "2小时30分", "2小时40分"),
        ("08:15 出发，10:45 到达，历时 {}。", "2 个半小时", "3 个半小时"),
    ],
)
def test_a_duration_is_that_between_two_stated_times(answer, right, wrong):
    assert_only_right_passes(answer, right, wrong, TRAINS)


def test_a_duration_between_timestamps_counts_their_days_and_zones():
    ticket = {"opened": "2026-03-08 09:00", "closed": "2026-03-09 11:00"}
    assert_only_right_passes("Opened at 9:00, closed at 11:00: {} hours.", 26, 2, ticket)
    flight = {"departs": "2026-03-08T09:00-05:00", "arrives": "2026-03-08T12:00-08:00"}
    assert_only_right_passes("From 9:00 to 12:00, it takes {} hours.", 6, 3, flight)


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ({"spent_minutes": 90}, "1.5 hours", "1.6 hours"),
        ({"spent_minutes": 90}, "1 hour 30 minutes", "1 hour 40 minutes"),
        ({"durationSeconds": 150}, "2m 30s", "2m 20s"),
        ({"通话分钟数": 120}, "2 小时", "2 天"),
        ({"term_months": 24}, "2 years", "2 weeks"),
        ({"weight_g": 1500}, "1.5 kg", "1.5 km"),
        ({"distance_m": 1500}, "1.5公里", "25 小时"),
        ({"used_mb": 2048}, "2 GB", "3 GB"),
    ],
)
def test_a_measure_may_be_converted_exactly(result, right, wrong):
    assert_only_right_passes("{}", right, wrong, result)


def test_a_number_with_no_unit_is_not_converted():
    assert stopped("It takes 1.5 hours.", {"points": 90}) == ["1.5"]


def test_a_converted_measure_is_held_to_its_record():
    tickets = [{"id": "INC41", "sla_minutes": 240}, {"id": "INC50", "sla_minutes": 480}]
    assert_only_right_passes("INC41 has an SLA of {} hours.", 4, 8, tickets)
