"""Time stays in proportion to the number of series. These read the clock, so pytest runs them only when named."""

from conftest import Home, calendar, event, propose


def with_series(home, count):
    for number in range(count):
        hour = 8 + number % 10
        times = {"start": f"20270301T{hour:02}0000", "end": f"20270301T{hour:02}3000"}
        home.put(f"calendar/{number}.ics", calendar(event(number, f"Standup {number}", "RRULE:FREQ=DAILY", **times)))
    return home


def test_the_turn_after_a_free_time_query_over_2000_series_takes_under_a_second(home):
    with with_series(home, 2000).chat() as talk:
        talk.say("/run (free (on tomorrow))")
        answer = talk.say("/run (show those)")
    assert answer["shown"], answer["reply"]
    assert answer["ms"] < 1000


def test_deleting_four_times_as_many_series_takes_less_than_eight_times_as_long(tmp_path):
    def ms(count):
        with with_series(Home(tmp_path / str(count)), count).chat() as talk:
            proposal = propose(talk, "/run (delete (event (on tomorrow) all))")
            answer = talk.say("/run (confirm)")
        assert answer["status"] == "done", answer["reply"]
        return proposal["ms"] + answer["ms"]

    assert ms(2000) < 8 * ms(500) + 500
