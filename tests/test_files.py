"""Text files as people save them."""

from pathlib import Path

import pytest

from gp_snake import InputError
from gp_snake.base.files import read_text, write_atomically
from gp_snake.base.paths import shell_line

TEXTS = [
    "l\n",
    "a: \u22121",
    "name: Gr\xf6\xdfe\n",
    "population:\xa010\nname: \u201cx\u201d\n",
    "; Evolved \u2013 \xbd \xd7 3 \xb0\nf\n",
    "# coding: latin-1\nname: \xe9\n",
    "(((((((())))))))",
    "name: \u86c7\u306e\u5b9f\u9a13\n",
    "x" * 50_000 + "\xe9",
    "",
    "; Bj\xf6rn\nf\n",
    "\xe9\n",
    "name: x\xb3\xbf",
    "<?xml version='1.0' encoding='koi8-r'?>\xe9",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_text_is_read_as_it_was_written(encoding, caplog):
    for text in TEXTS:
        data = text.encode(encoding, "ignore")
        Path("file").write_bytes(data)
        assert read_text(Path("file")) == data.decode(encoding)
    assert not caplog.text


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\x81", "seed: 1".encode("utf-16-le")])
def test_what_is_not_text_in_a_known_encoding_is_refused(data, caplog):
    Path("file").write_bytes(data)
    with pytest.raises(InputError, match="Save it as plain text in UTF-8"):
        read_text(Path("file"))
    assert not caplog.text


def test_on_windows_a_file_is_replaced_once_its_reader_has_closed_it(monkeypatch):
    refusals, replace = [PermissionError()] * 2, Path.replace

    def as_on_windows(draft, path):
        if refusals:
            raise refusals.pop()
        replace(draft, path)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr("sys.platform", "win32")
    write_atomically(Path("file"), "new")
    assert Path("file").read_text() == "new" and not refusals


def test_on_windows_a_command_is_printed_with_double_quotes(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    line = shell_line("report", r"C:\runs\a", r"C:\my runs", "a&b", 'x"y')
    assert line == r'report C:\runs\a "C:\my runs" "a&b" "x""y"'
