#pragma once

// libmariadb's public header for login plug-ins, mysql/client_plugin.h, includes this file, which its
// packages leave out. That header needs only this one name.
struct ma_compress_ctx;
