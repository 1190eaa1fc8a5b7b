"""The papers' tables: what each row trains, and the figures that the paper gives for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from weedlens.errors import WeedlensError


@dataclass(frozen=True)
class Variant:
    """One of our architectures with its options, or an ultralytics peer by its name in `PEERS`."""

    architecture: str
    box_loss: str = "ciou"
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The folder of its runs, which every table with this variant shares."""
        options = (f"{key}-{''.join(filter(str.isalnum, str(v)))}" for key, v in sorted(self.options.items()))
        return "_".join([self.architecture, *options, self.box_loss]).lower()


class Quoted(NamedTuple):
    """As printed, in percent, from one run on the paper's own photos."""

    precision: float | None = None
    recall: float | None = None
    map50: float | None = None
    f1: float | None = None
    gflops: float | None = None
    millions: float | None = None  # of parameters
    map50_95: float | None = None


class Row(NamedTuple):
    title: str
    variant: Variant | None  # None: quoted, and not run
    quoted: Quoted = Quoted()


class Table(NamedTuple):
    """The first row is the one that the others are compared with."""

    title: str
    rows: tuple[Row, ...]


def _ge(box_loss: str = "giou", **options: str) -> Variant:
    return Variant("ge-yolo", box_loss, options)


def _yef(**options: Any) -> Variant:
    return Variant("yef", options=options)


def _in_yef(
    precision: float,
    recall: float,
    map50: float,
    map50_95: float,
    f1: float | None = None,
    millions: float | None = None,
) -> Quoted:
    """In the order of YEF's columns."""
    return Quoted(precision, recall, map50, f1, None, millions, map50_95)


def _kernels(small: int, large: int, parameters: int, gflops: float) -> Row:
    pair = {} if (small, large) == (1, 3) else {"kernels": [small, large]}
    return Row(
        f"[{small}, {large}]", _yef(fusions=0, **pair), Quoted(gflops=gflops, millions=parameters / 1e6)
    )


_YOLOV8 = Variant("yolov8n")
_GE_YOLO = (_ge(), Quoted(92.1, 88.6, 93.1, 90.3, 17.6, 8.06))
_YEF = (_yef(), _in_yef(90.4, 88, 92.9, 73.3, 89.1, 3.0))
_YEF_BASELINE = (_YOLOV8, _in_yef(89.4, 87.8, 92.7, 72.9, 88.5, 3.0))

TABLES = {
    "ge-yolo-2": Table("GE-YOLO, Table 2: attention", (
        Row("EMA", *_GE_YOLO),
        Row("ACmix", _ge(attention="acmix"), Quoted(92.1, 87.9, 92.1, 90.0, 17.8, 8.12)),
        Row("CBAM", _ge(attention="cbam"), Quoted(93.7, 86.3, 92.7, 89.8, 17.7, 8.08)),
        Row("ECA", _ge(attention="eca"), Quoted(92.7, 87.1, 92.8, 89.8, 17.6, 8.06)),
        Row("GAM", _ge(attention="gam"), Quoted(90.9, 86.9, 92.4, 88.9, 19.0, 8.47)),
    )),
    "ge-yolo-3": Table("GE-YOLO, Table 3: box loss", (
        Row("CIoU", _ge("ciou"), Quoted(90.9, 87.0, 91.7, 88.9, 17.6, 8.06)),
        Row("EIoU", _ge("eiou"), Quoted(92.2, 84.3, 90.8, 88.1, 17.7, 8.06)),
        Row("SIoU", _ge("siou"), Quoted(92.0, 87.2, 91.8, 89.5, 17.7, 8.06)),
        Row("WIoU", _ge("wiou"), Quoted(59.4, 75.7, 69.4, 66.6, 17.7, 8.06)),
        Row("GIoU", *_GE_YOLO),
    )),
    "ge-yolo-4": Table("GE-YOLO, Table 4: neck", (
        Row("Plain", _ge(neck="plain"), Quoted(93.1, 84.2, 91.6, 88.4, 8.2, 3.15)),
        Row("BiFPN", _ge(neck="bifpn"), Quoted(91.2, 88.4, 92.2, 89.8, 8.1, 2.57)),
        Row("Gold-YOLO", *_GE_YOLO),
    )),
    "ge-yolo-5": Table("GE-YOLO, Table 5: backbone", (
        Row("Plain", *_GE_YOLO),
        Row("LDConv", _ge(backbone="ldconv"), Quoted(88.3, 86.1, 90.5, 87.2, 17.1, 7.82)),
        Row("CG block", _ge(backbone="cg"), Quoted(91.3, 85.6, 91.4, 88.4, 16.5, 7.64)),
        Row("RFAConv", _ge(backbone="rfaconv"), Quoted(94.1, 85.8, 92.1, 89.8, 16.5, 8.10)),
        Row("RepNCSPELAN4", _ge(backbone="repncspelan4"), Quoted(93.5, 87.2, 92.3, 90.2, 16.3, 7.63)),
        Row("ODConv", _ge(backbone="odconv"), Quoted(88.4, 85.1, 91.1, 86.7, 16.7, 9.23)),
    )),
    "ge-yolo-6": Table("GE-YOLO, Table 6: other detectors", (
        Row("YOLOv8n", _YOLOV8, Quoted(92.5, 84.8, 91.2, 88.49, 8.1, 3.01)),
        Row("RT-DETR-l", Variant("rtdetr-l"), Quoted(25.9, 16.7, 12.1, 20.35, 103.4, 31.99)),
        Row("YOLOv3", Variant("yolov3"), Quoted(91.8, 86.5, 91.4, 89.13, 282.8, 103.667)),
        Row("YOLOv4", None, Quoted(79.4, 79.9, 83.9, 79.65, 119.7, 52.5)),
        Row("YOLOv5n", Variant("yolov5n"), Quoted(91.1, 86.7, 92.2, 88.85, 7.1, 2.5)),
        Row("YOLOv6n", Variant("yolov6n"), Quoted(92.8, 84.8, 91.0, 88.71, 11.8, 4.23)),
        Row("YOLOv7", None, Quoted(86.7, 87.1, 89.8, 86.9, 105.1, 37.2)),
        Row("YOLOv9c", Variant("yolov9c"), Quoted(96.0, 85.5, 91.9, 90.45, 102.3, 25.32)),
        Row("YOLOv10b", Variant("yolov10b"), Quoted(90.6, 82.5, 90.3, 86.64, 98.7, 20.46)),
        Row("YOLO11n", Variant("yolo11n"), Quoted(94.1, 85.2, 91.7, 89.4, 6.4, 2.59)),
        Row("YOLO26n", Variant("yolo26n")),
        Row("GE-YOLO", *_GE_YOLO),
    )),
    "ge-yolo-7": Table("GE-YOLO, Table 7: ablation", (
        Row("YOLOv8n", _YOLOV8, Quoted(None, None, 91.2, 88.5, 8.1, 3.01)),
        Row("+ Gold-YOLO", _ge("ciou", attention="none"), Quoted(None, None, 92.1, 89.3, 17.6, 8.06)),
        Row("+ GIoU", _ge(attention="none"), Quoted(None, None, 92.2, 89.4, 17.6, 8.06)),
        Row("+ EMA", *_GE_YOLO),
    )),
    "yef-1": Table("YEF, Table 1: EGC's kernels", (
        Row("None", _YOLOV8, Quoted(gflops=8.1, millions=3.006038)),
        _kernels(1, 3, 2_643_798, 7.5),
        _kernels(1, 5, 2_698_406, 7.7),
        _kernels(1, 7, 2_772_134, 7.8),
        _kernels(3, 5, 2_722_982, 7.7),
        _kernels(3, 7, 2_791_254, 7.7),
        _kernels(5, 7, 2_847_794, 7.9),
    )),
    "yef-5": Table("YEF, Table 5: number of fusion modules", (
        Row("YOLOv8n", *_YEF_BASELINE),
        Row("Fusion-1", _yef(egc=False, fusions=1), _in_yef(89.3, 88.2, 92.6, 72.8, 88.7)),
        Row("Fusion-2", _yef(egc=False, fusions=2), _in_yef(90.4, 87.7, 92.8, 73, 89.1)),
        Row("YEF", *_YEF),
    )),
    "yef-6": Table("YEF, Table 6: attention in the fusion modules", (
        Row("None", *_YEF_BASELINE),
        Row("MLCA", _yef(attention="mlca"), _in_yef(90.8, 87.7, 92.7, 73.1, 89.2)),
        Row("EMA", _yef(attention="ema"), _in_yef(89.7, 87.8, 92.7, 72.9, 88.7)),
        Row("CBAM", _yef(attention="cbam"), _in_yef(91.1, 87.1, 92.9, 73.2, 89.0)),
        Row("SE", _yef(attention="se"), _in_yef(89, 88.4, 92.8, 72.8, 88.7)),
        Row("GCAA", *_YEF),
    )),
    "yef-7": Table("YEF, Table 7: against YOLOv8n", (Row("YOLOv8n", *_YEF_BASELINE), Row("YEF", *_YEF))),
    "yef-8": Table("YEF, Table 8: on YOLOv5n", (
        Row("YOLOv5n", Variant("yolov5n"), _in_yef(88.8, 87.8, 92.5, 72.4, 88.2)),
        Row("YEF-5", Variant("yef-5"), _in_yef(89.9, 88.5, 92.8, 73.4, 89.1)),
    )),
    "yef-9": Table("YEF, Table 9: other detectors", (
        Row("YOLOv10n", Variant("yolov10n"), _in_yef(89, 87, 91, 72.1, millions=2.76)),
        Row("Faster R-CNN", None, _in_yef(71.1, 90, 81.5, 65.4, millions=41)),
        Row("TOOD-R50", None, _in_yef(71.4, 91.4, 83.3, 69.7, millions=321)),
        Row("RTMDet-Tiny", None, _in_yef(73.1, 91.3, 81.3, 64.7, millions=4)),
        Row("RetinaNet", None, _in_yef(60.3, 87.6, 77.5, 63.7, millions=36)),
        Row("DINO", None, _in_yef(86.4, 87, 89, 70.3, millions=47)),
        Row("YOLO11n", Variant("yolo11n")),
        Row("YOLO26n", Variant("yolo26n")),
        Row("YEF", *_YEF),
    )),
    "yef-10": Table("YEF, Table 10: sesame", (Row("YEF", _yef(), _in_yef(86.1, 82.7, 89, 56.9, 84.3)),)),
    "yef-11": Table("YEF, Table 11: CottonWeedDet12", (
        Row("YEF", _yef(), _in_yef(92.1, 89.4, 93.6, 88, 90.7)),
    )),
}  # fmt: skip


def find_table(name: str, without: tuple[str, ...] = ()) -> Table:
    """The table of that name, in which the rows titled in `without` are only quoted."""
    if name.casefold() not in TABLES:
        raise WeedlensError(f"There is no table {name!r}; choose from {', '.join(TABLES)}.")
    title, rows = TABLES[name.casefold()]
    skipped = {row.casefold() for row in without}
    if unknown := skipped - {row.title.casefold() for row in rows[1:]}:
        choices = ", ".join(row.title for row in rows[1:]) or "none, as the first row always runs"
        raise WeedlensError(f"{name} cannot leave out {min(unknown)!r}; choose from {choices}.")
    return Table(title, tuple(r._replace(variant=None) if r.title.casefold() in skipped else r for r in rows))
