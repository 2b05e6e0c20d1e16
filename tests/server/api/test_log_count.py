"""Counting the lines of a log that match, which for a large log takes several requests."""


def test_the_counts_of_a_logs_pieces_add_up(project, service):
    project.recipe("a", "seq -f 'line %.0f' 20000 | awk '{ printf \"%s %2000s\\n\", $0, \".\" }'", launcher="node")
    service.start().run()

    def pieces(query, start=1):
        piece = service.get(f"pipelines/1/jobs/a/log/count?search=LINE%2019&from={start}{query}")
        return [piece, *(pieces(query, piece["next_line"]) if piece["has_more"] else [])]

    whole = pieces("")
    assert (len(whole) > 1, sum(piece["matches"] for piece in whole)) == (True, 1111)
    (second,) = service.get("pipelines/1/jobs/a/log?search=line%20190%20&limit=1")["lines"]
    assert pieces(f"&before={second['line'] + 1}") == [
        {"matches": 2, "last_match": second["line"], "next_line": second["line"] + 1, "has_more": False}
    ]
