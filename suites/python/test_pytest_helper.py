"""assay.testing makes cases into tests."""

from pathlib import Path

import pytest

TESTS = """
    from assay.testing import case_tests

    case_tests(assay.kernel("softmax")(right_softmax), cases=1)  # an earlier kernel must not hide a later one

    @assay.kernel("softmax")
    def softmax(x, y, cols):
        open(f"ran-{cols}", "w").close()
        if cols == 3:
            raise assay.Skip("three is a crowd")
        right_softmax(x, y)
        y /= 1 + (cols == 4)

    cases = [f"softmax:rows=2:cols={cols}:uniform:1" for cols in COLUMNS]
    test_softmax = case_tests(softmax, case=cases, no_shrink=True, baseline=BASELINE)
"""


@pytest.fixture
def run_tests(pytester, write):
    def run_tests(columns, *words, baseline=None):
        pytester.chdir()
        write("tests/test_k.py", TESTS.replace("COLUMNS", repr(columns)).replace("BASELINE", repr(baseline)))
        return pytester.runpytest_subprocess("-rs", *words)

    return run_tests


@pytest.mark.parametrize("import_mode", ["prepend", "importlib"])
def test_each_case_is_a_test(run_tests, import_mode):
    run = run_tests([1, 2, 3, 4], "--import-mode", import_mode)
    run.assert_outcomes(passed=3, skipped=1, failed=1)
    run.stdout.fnmatch_lines(["wrong: 8 of 8 outputs*", "replay: assay check * softmax:rows=2:cols=4:*", "*a crowd"])


def test_only_the_selected_cases_run(run_tests):
    run_tests([2, 4], "-k", "cols and 2:uniform").assert_outcomes(passed=1, deselected=2)
    assert [path.name for path in Path().glob("ran-*")] == ["ran-2"]


def test_a_known_failure_is_expected(run_tests, tmp_path):
    baseline = tmp_path / "known.csv"
    baseline.write_text("cpu/softmax/softmax:rows=2:cols=4:uniform:1,Fail\n")
    run_tests([2, 4], baseline=str(baseline)).assert_outcomes(passed=2, xfailed=1)


def test_skips_alone_are_no_pass(run_tests):
    run_tests([3]).assert_outcomes(skipped=1, failed=1)
