"""What the `audit` command prints."""

from bench.records import FORMAT, Audit
from bench.report.audit_sheets import accuracy, details
from bench.report.exports import as_json, plain
from bench.report.layout import print_sheet
from bench.report.sheet import line_of
from bench.scoring.agreement import figures


def print_audit(audit: Audit) -> None:
    found = figures(audit)
    for sheet in (accuracy(found), *details(found)):
        print_sheet(sheet)


def audit_json(audit: Audit) -> str:
    return as_json(plain({"format": FORMAT, **line_of(figures(audit))}))
