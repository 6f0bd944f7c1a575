/* The compression formats that reader.h and writer.h speak. */
#pragma once

enum codec {
    CODEC_PLAIN,
    CODEC_XZ,
    CODEC_GZIP,
    CODEC_ZSTD, /* read only */
    CODEC_BZIP2,
};
