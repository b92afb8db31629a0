#pragma once

// libmariadb's public header for plug-ins includes this file, which its packages leave out. It needs one
// name.
struct ma_compress_ctx;
