"""A small filter graph for each of ffmpeg's OpenCL filters."""

VIDEO = "testsrc2=size=96x64:rate=4:duration=0.5"
GRADIENT = "gradients=size=96x64:rate=4:duration=0.5:seed=1:c0=red:c1=blue"
PROGRAM = """
kernel void ripple(write_only image2d_t out, uint frame) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, 0.5f + 0.5f * sin(length(convert_float2(at)) / 3 + frame));
}
kernel void zoom(write_only image2d_t out, uint frame, read_only image2d_t in) {
  const sampler_t smooth = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, read_imagef(in, smooth, convert_float2(at) * 0.625f + frame));
}
"""


def upload(source: str = VIDEO, pixels: str = "yuv420p") -> str:
    return f"{source},format={pixels},hwupload"


def simple(options: str = "", source: str = VIDEO, pixels: str = "yuv420p") -> tuple[str, str, str]:
    return upload(source, pixels) + ",", options, pixels


def remap_plane(expression: str) -> str:
    return upload(f"{VIDEO},format=gray16,geq=lum='{expression}'", "gray16")


HDR = VIDEO + ",setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
SHAKY = ("cellauto=size=88x72:rate=4:seed=1:rule=110:start_full=1:scroll=0,trim=end_frame=1,"
         "scale=352:288,loop=3:1,crop=320:256:3*n:2*n")

# For each filter: the graph before it, its options, and the pixel format that it gives.
FILTERS = {
    "avgblur": simple("sizeX=3"),
    "boxblur": simple("luma_radius=2:luma_power=2"),
    "colorkey": simple("red:0.3:0.2", pixels="rgba"),
    "convolution": simple("0 -1 0 -1 5 -1 0 -1 0"),
    "deshake": simple(source=SHAKY),
    "dilation": simple(),
    "erosion": simple(),
    "nlmeans": simple("s=10:p=3:r=5"),
    "overlay": (f"{upload()}[a];{upload(GRADIENT + ',scale=32:32', 'yuva420p')}[b];[a][b]",
                "x=8:y=8", "yuv420p"),
    "pad": simple("128:96:8:8:violet"),
    "prewitt": simple(),
    "program": simple("source=program.cl:kernel=zoom"),
    "remap": (f"{upload()}[a];{remap_plane('W-1-X')}[x];{remap_plane('mod(Y*3,H)')}[y];[a][x][y]",
              "", "yuv420p"),
    "roberts": simple(),
    "sobel": simple(),
    "source": ("", "source=program.cl:kernel=ripple:size=96x64:format=yuv420p", "yuv420p"),
    "tonemap": (upload(HDR, "p010") + ",", "tonemap=hable:t=bt709:m=bt709:p=bt709:format=nv12",
                "nv12"),
    "transpose": simple("clock"),
    "unsharp": simple("lx=5:ly=5:la=1.5"),
    "xfade": (f"{upload()}[a];{upload(GRADIENT)}[b];[a][b]", "fade:duration=0.5:offset=0",
              "yuv420p"),
}
