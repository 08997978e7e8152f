"""A folder of files, as a source."""

import csv
import io


def as_csv(table, delimiter=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **{"lineterminator": "\n", **dialect}).writerows(table)
    return text.getvalue()


class Folder:
    def __init__(self, path):
        self.path, self.url = path, f"file:{path}"

    def write(self, name, content):
        """It takes the place of any file of that name at one stroke."""
        draft, file = self.path / ".draft", self.path / name
        file.parent.mkdir(exist_ok=True, parents=True)
        draft.write_bytes(content if isinstance(content, bytes) else content.encode())
        return draft.replace(file)
