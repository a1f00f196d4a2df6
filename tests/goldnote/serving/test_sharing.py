from types import SimpleNamespace

from goldnote.serving import sharing


def test_only_a_process_with_more_connections_than_another_holds_back(monkeypatch):
    waits = []
    monkeypatch.setattr(sharing.time, "sleep", waits.append)
    shares = sharing.Shares(2)

    def server(place):
        held = []
        made = SimpleNamespace(active_channels=held, handle_accept=lambda: held.append("connection"))
        shares.join(made, place)
        return made

    def holds_back(one):
        waits.clear()
        one.handle_accept()
        return bool(waits)

    first, second = server(0), server(1)
    assert [holds_back(one) for one in (first, first, second, second, first)] == [0, 1, 0, 0, 0]
    assert (len(first.active_channels), len(second.active_channels)) == (3, 2)
