"""The metrics that come with the program. A name means one definition."""

from dataclasses import replace
from functools import partial

from . import cross_warp, gmsd, immersive, psnr, ssim, viewing
from .library import adapter
from .metric import Metric
from .needs import Needs
from .scale import DECIBELS, SIMILARITY, Scale
from .weights import BRISQUE, CROSSSCORE, DINOV2, NIQE, OWN_CROSSSCORE, VGG16, VGG19

_PYIQA = ("pyiqa", "torch")
_DISTANCE = Scale.linear(0, 0.8)
_LPIPS = Needs(side=16, memory=650, packages=("lpips", "torch", "safetensors"), weights=(VGG16,))
_BLIND = Needs(reference=False, side=32, packages=_PYIQA)
_CROSS = Needs(
    reference=False,
    photos=5,
    side=14,
    packages=("transformers", "torch", "safetensors"),
    weights=(DINOV2,),
)
_slow = partial(Metric, slow=True)

TABLE = (
    Metric(
        "psnr",
        "PSNR",
        "PSNR of one mean squared error over R, G and B.",
        DECIBELS,
        psnr.rgb,
        map="PSNR",
    ),
    Metric(
        "psnr-y",
        "PSNR-Y",
        "PSNR of full-range BT.709 luma, unrounded.",
        DECIBELS,
        partial(psnr.ycbcr, (1, 0, 0)),
        map="PSNR-Y",
    ),
    Metric(
        "psnr-ycbcr",
        "PSNR-YCbCr",
        "PSNR of full-range BT.709 Y, Cb and Cr, unrounded, averaged 6:1:1 in dB.",
        DECIBELS,
        partial(psnr.ycbcr, (6, 1, 1)),
        map="PSNR-YCbCr",
    ),
    Metric(
        "ssim",
        "SSIM",
        "Wang's SSIM of rounded BT.601 luma: 11x11 Gaussian window of deviation 1.5, "
        "valid region, no downsampling.",
        SIMILARITY,
        ssim.luma,
        map="SSIM",
        needs=Needs(side=11),
    ),
    Metric(
        "ssim-rgb",
        "SSIM-RGB",
        "SSIM as in 3DGS papers: the mean over R, G and B, 11x11 Gaussian window of "
        "deviation 1.5, zero padding.",
        SIMILARITY,
        ssim.rgb,
        map="SSIM-RGB",
    ),
    Metric(
        "ms-ssim",
        "MS-SSIM",
        "Wang's MS-SSIM of rounded BT.601 luma over five scales; a negative mean counts as 0.",
        Scale.linear(1, 0.7),
        ssim.multi_scale,
        map="MS-SSIM",
        needs=Needs(side=161),
    ),
    Metric(
        "gmsd",
        "GMSD",
        "Xue's deviation of the gradient magnitude similarity of rounded BT.601 luma, halved.",
        Scale.linear(0, 0.3),
        gmsd.measure,
        map="1 − gradient similarity",
        needs=Needs(side=4),
    ),
    Metric(
        "iv-psnr",
        "IV-PSNR",
        "MPEG's IV-PSNR as in QMIV 3.0, of full-range BT.709 YCbCr at the pictures' bit depth.",
        DECIBELS,
        immersive.psnr,
        map="IV-PSNR",
    ),
    Metric(
        "iv-ssim",
        "IV-SSIM",
        "MPEG's IV-SSIM as in QMIV 3.0, of full-range BT.709 YCbCr at the pictures' bit depth.",
        Scale.linear(1, 0.7),
        immersive.ssim,
        map="IV-SSIM",
        needs=Needs(side=8),
    ),
    _slow(
        "iw-ssim",
        "IW-SSIM",
        "Wang and Li's information-weighted SSIM of luma, as piq computes it.",
        Scale.linear(1, 0.7),
        adapter("classic", "iw_ssim"),
        map="IW-SSIM before weighting",
        needs=Needs(side=161, memory=300, packages=("piq", "torch")),
    ),
    _slow(
        "vif",
        "VIF",
        "Sheikh and Bovik's wavelet-domain VIF (not VIFp) of 8-bit luma, as pyiqa computes it.",
        Scale.linear(1, 0),
        adapter("classic", "vif"),
        map="VIF",
        needs=Needs(side=72, memory=500, packages=_PYIQA),
    ),
    _slow(
        "fsim",
        "FSIM",
        "Zhang's FSIMc, with colour and its own downsampling, as pyiqa computes it.",
        SIMILARITY,
        adapter("classic", "fsim"),
        map="FSIM before weighting",
        needs=Needs(side=8, packages=_PYIQA),
    ),
    _slow(
        "mad",
        "MAD",
        "Most apparent distortion over R, G and B as pyiqa computes it, which is not as its "
        "authors' program does.",
        Scale.linear(0, 400, 2),
        adapter("classic", "mad"),
        map="MAD's appearance stage",
        needs=Needs(side=16, memory=3400, packages=_PYIQA),
    ),
    _slow(
        "nlpd",
        "NLPD",
        "Laparra's normalised Laplacian pyramid distance of luma, as pyiqa computes it.",
        _DISTANCE,
        adapter("classic", "nlpd"),
        map="NLPD",
        needs=Needs(side=64, memory=150, packages=_PYIQA),
    ),
    _slow(
        "lpips",
        "LPIPS",
        "Zhang's LPIPS 0.1 with VGG, at full size, with its input in [-1, 1].",
        _DISTANCE,
        adapter("lpips", "signed"),
        map="LPIPS",
        needs=_LPIPS,
    ),
    _slow(
        "lpips-3dgs",
        "LPIPS-3DGS",
        "LPIPS as in Inria's 3DGS code, which feeds [0, 1] to the same network and reads lower.",
        _DISTANCE,
        adapter("lpips", "as_in_3dgs"),
        map="LPIPS-3DGS",
        needs=_LPIPS,
    ),
    _slow(
        "dists",
        "DISTS",
        "Ding's DISTS at full size, as pyiqa computes it.",
        Scale.linear(0, 0.5),
        adapter("deep", "dists"),
        needs=Needs(side=16, memory=2500, packages=(*_PYIQA, "dists-pytorch"), weights=(VGG16,)),
    ),
    _slow(
        "st-lpips",
        "ST-LPIPS",
        "Ghildyal and Liu's shift-tolerant LPIPS with AlexNet, as pyiqa computes it.",
        _DISTANCE,
        adapter("deep", "st_lpips"),
        map="ST-LPIPS",
        needs=Needs(side=32, memory=1100, packages=(*_PYIQA, "stlpips-pytorch")),
    ),
    _slow(
        "deepdc",
        "DeepDC",
        "Zhu's distance correlation of VGG19 features at full size, as pyiqa computes it.",
        Scale.linear(0, 0.5),
        adapter("deep", "deepdc"),
        needs=Needs(side=16, memory=2500, packages=_PYIQA, weights=(VGG19,)),
    ),
    _slow(
        "vmaf",
        "VMAF",
        "libvmaf's model 0.6.1 on limited-range BT.709 luma of 8 or 10 bits. A view is a still.",
        Scale.linear(100, 20, 2),
        adapter("vmaf", "measure"),
        needs=Needs(side=33, packages=("av",)),
        video=adapter("vmaf", "video"),
    ),
    _slow(
        "cvvdp",
        "ColorVideoVDP",
        "Mantiuk's ColorVideoVDP, with a picture's pixel on each of the display's.",
        Scale.linear(10, 5, 3, "JOD"),
        adapter("cvvdp", "measure"),
        map="ColorVideoVDP",
        needs=Needs(side=16, memory=350, packages=("cvvdp", "torch"), display=viewing.of_cvvdp),
        video=adapter("cvvdp", "video"),
    ),
    _slow(
        "flip",
        "FLIP",
        "NVIDIA's mean LDR-FLIP error of sRGB pictures.",
        Scale.linear(0, 1),
        adapter("flip", "measure"),
        map="FLIP",
        needs=Needs(memory=200, packages=("flip-evaluator",), display=viewing.of_flip),
    ),
    _slow(
        "brisque",
        "BRISQUE",
        "Mittal's BRISQUE with its authors' model, as pyiqa computes it.",
        Scale.linear(0, 100, 2),
        adapter("blind", "brisque"),
        needs=replace(_BLIND, weights=(BRISQUE,)),
    ),
    _slow(
        "niqe",
        "NIQE",
        "Mittal's NIQE with its authors' model, as pyiqa computes it.",
        Scale.linear(0, 15, 3),
        adapter("blind", "niqe"),
        needs=replace(_BLIND, side=96, weights=(NIQE,)),
    ),
    _slow(
        "piqe",
        "PIQE",
        "Venkatanath's PIQE, as pyiqa computes it.",
        Scale.linear(0, 100, 2),
        adapter("blind", "piqe"),
        map="PIQE of textured blocks",
        needs=_BLIND,
    ),
    Metric(
        "cross-warp",
        "Cross-warp",
        "SSIM estimated from the four best-placed other photos, warped by the splats' depth. "
        "What they do not see is left out.",
        SIMILARITY,
        cross_warp.measure,
        map="Cross-warp",
        needs=Needs(reference=False, photos=4, depth=True, side=11, memory=200),
    ),
    _slow(
        "cross-patch",
        "Cross-patch",
        "Each DINOv2 patch's greatest cosine similarity to any in the eight best-placed other "
        "photos, at 322 pixels on the short side.",
        SIMILARITY,
        adapter("dino", "cross_patch"),
        map="Cross-patch",
        needs=replace(_CROSS, photos=8),
    ),
    _slow(
        "crossscore",
        "CrossScore",
        "Wang's CrossScore with its authors' weights: SSIM predicted from the five best-placed "
        "other photos. Unverified against the authors' program.",
        SIMILARITY,
        adapter("crossscore", "measure", False),
        map="CrossScore",
        needs=replace(_CROSS, weights=(DINOV2, CROSSSCORE)),
    ),
    _slow(
        "crossscore-own",
        "CrossScore, own weights",
        "CrossScore's network with weights that the user trained, not its authors'.",
        SIMILARITY,
        adapter("crossscore", "measure", True),
        map="CrossScore, own weights",
        needs=replace(_CROSS, weights=(DINOV2, OWN_CROSSSCORE)),
    ),
)
