#include "fitz.h"

enum { MAX_MARKS = 4096 };

typedef struct {
	fz_context *ctx;
	void *stream;
	fz_document *doc;
	int pages, locked;
	char title[512];
	char error[256];

	// What reader_text found on its page.
	stext_page *text;
	int faults, marks;
	fz_rect mark[MAX_MARKS];
	char mark_is_image[MAX_MARKS];

	int lacks_font, exhausted;
} reader;

// Each returns 0 and sets error where MuPDF throws; outside a handler, a throw would end the process.
int reader_open(reader *, const unsigned char *data, size_t size, const char *type, const char *password);
int reader_text(reader *, int page);
int reader_draw(reader *, int page, float scale, fz_irect area, unsigned char *rgba);
void reader_close(reader *);
