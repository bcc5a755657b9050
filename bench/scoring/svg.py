"""A drawing that is written as SVG. Colours and fonts come from its style sheet, by class."""

from xml.etree import ElementTree


class Drawing:
    """Shapes and text, with y growing downwards. The title is for screen readers."""

    def __init__(self, width: float, height: float, title: str, style_sheet: str) -> None:
        self._root = ElementTree.Element(
            "svg",
            xmlns="http://www.w3.org/2000/svg",
            width=f"{width:g}",
            height=f"{height:g}",
            viewBox=f"0 0 {width:g} {height:g}",
            role="img",
        )
        ElementTree.SubElement(self._root, "title").text = title
        ElementTree.SubElement(self._root, "style").text = style_sheet

    def box(
        self, x: float, y: float, width: float, height: float, style: str, radius: float = 0
    ) -> None:
        """A rectangle, from its top left corner."""
        self._add("rect", style, x=x, y=y, width=width, height=height, rx=radius)

    def line(self, x1: float, y1: float, x2: float, y2: float, style: str) -> None:
        """A straight line."""
        self._add("line", style, x1=x1, y1=y1, x2=x2, y2=y2)

    def text(self, x: float, y: float, text: str, style: str = "") -> None:
        """A line of text, whose baseline is at y."""
        self._add("text", style, x=x, y=y).text = text

    def __str__(self) -> str:
        ElementTree.indent(self._root, space="")
        return ElementTree.tostring(self._root, encoding="unicode") + "\n"

    def _add(self, tag: str, style: str, **lengths: float) -> ElementTree.Element:
        attributes = {name: f"{round(length, 1):g}" for name, length in lengths.items()}
        return ElementTree.SubElement(self._root, tag, {**attributes, "class": style})
