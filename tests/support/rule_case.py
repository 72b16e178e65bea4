"""Every rule has a firing and a quiet test. test_rule_files.py checks that none is missing."""

import pytest


def rule_case(rule):
    """Decorates `def test_x(faulty)`, which returns a Report on an input with or without the fault.

    The two inputs should differ in that fault alone. The function may assert more itself.
    """

    def decorate(build_report):
        @pytest.mark.parametrize("faulty", [True, False], ids=["fires", "quiet"])
        def test(faulty):
            findings = build_report(faulty)["findings"]
            fired = {finding["rule"] for finding in findings if not finding.get("undecided")}
            assert (rule in fired) == faulty, findings

        return test

    return decorate
