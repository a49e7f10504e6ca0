// The few MuPDF declarations that shim.c needs. go-fitz links the library, but a package cannot include another
// module's headers. The layouts are those of FITZ_VERSION; MuPDF refuses to start under any other version.

#include <setjmp.h>
#include <stddef.h>

#define FITZ_VERSION "1.24.9"

typedef struct fz_context fz_context;
typedef struct fz_document fz_document;

typedef struct { float x, y; } fz_point;
typedef struct { float x0, y0, x1, y1; } fz_rect;
typedef struct { int x0, y0, x1, y1; } fz_irect;
typedef struct { float a, b, c, d, e, f; } fz_matrix;
typedef struct { fz_point ul, ur, ll, lr; } fz_quad;
typedef struct { unsigned char bytes[4]; } fz_color_params;

typedef struct stext_char {
	int c, bidi, color;
	fz_point origin;
	fz_quad quad;
	float size;
	void *font;
	struct stext_char *next;
} stext_char;

typedef struct stext_line {
	int wmode;
	fz_point dir;
	fz_rect bbox;
	stext_char *first, *last;
	struct stext_line *prev, *next;
} stext_line;

// Without the option to keep images, every block is text.
typedef struct stext_block {
	int kind;
	fz_rect bbox;
	stext_line *first, *last;
	void *rest_of_union[2];
	struct stext_block *prev, *next;
} stext_block;

typedef struct {
	void *pool;
	fz_rect mediabox;
	stext_block *first, *last;
} stext_page;

typedef struct { int flags; float scale; } stext_options;
enum { STEXT_MEDIABOX_CLIP = 64 };

// The start of a device: its table of callbacks.
typedef struct {
	int refs, hints, flags;
	void *close, *drop;
	void *fill_path, *stroke_path, *clip_path, *clip_stroke_path;
	void *fill_text, *stroke_text, *clip_text, *clip_stroke_text, *ignore_text;
	void *fill_shade, *fill_image, *fill_image_mask;
} fz_device;

#ifdef _WIN32
jmp_buf *fz_push_try(fz_context *);
#define TRY(ctx) if (!setjmp(*fz_push_try(ctx))) if (fz_do_try(ctx))
#else
sigjmp_buf *fz_push_try(fz_context *);
#define TRY(ctx) if (!sigsetjmp(*fz_push_try(ctx), 0)) if (fz_do_try(ctx))
#endif
int fz_do_try(fz_context *);
int fz_do_catch(fz_context *);
const char *fz_caught_message(fz_context *);
void fz_ignore_error(fz_context *);

fz_context *fz_new_context_imp(const void *alloc, const void *locks, size_t max_store, const char *version);
void fz_drop_context(fz_context *);
void fz_set_user_context(fz_context *, void *);
void *fz_user_context(fz_context *);
void fz_set_error_callback(fz_context *, void (*)(void *, const char *), void *);
void fz_set_warning_callback(fz_context *, void (*)(void *, const char *), void *);
void fz_flush_warnings(fz_context *);
void fz_install_load_system_font_funcs(fz_context *, void *named, void *cjk, void *fallback);
void fz_register_document_handlers(fz_context *);

void *fz_open_memory(fz_context *, const unsigned char *, size_t);
void fz_drop_stream(fz_context *, void *);
fz_document *fz_open_document_with_stream(fz_context *, const char *magic, void *stream);
void fz_drop_document(fz_context *, fz_document *);
int fz_needs_password(fz_context *, fz_document *);
int fz_authenticate_password(fz_context *, fz_document *, const char *);
int fz_count_pages(fz_context *, fz_document *);
int fz_lookup_metadata(fz_context *, fz_document *, const char *key, char *buf, int size);

void *fz_load_page(fz_context *, fz_document *, int);
void fz_drop_page(fz_context *, void *);
fz_rect fz_bound_page(fz_context *, void *);
void fz_run_page(fz_context *, void *page, fz_device *, fz_matrix, void *cookie);

void *pdf_page_from_fz_page(fz_context *, void *page);
void *pdf_first_widget(fz_context *, void *page);
void *pdf_next_widget(fz_context *, void *widget);
int pdf_widget_type(fz_context *, void *widget);
enum { WIDGET_TEXT = 7 };
void pdf_annot_request_resynthesis(fz_context *, void *widget);
int pdf_update_widget(fz_context *, void *widget);

stext_page *fz_new_stext_page(fz_context *, fz_rect);
void fz_drop_stext_page(fz_context *, stext_page *);
fz_device *fz_new_stext_device(fz_context *, stext_page *, const stext_options *);
fz_device *fz_new_draw_device(fz_context *, fz_matrix, void *pixmap);
void fz_close_device(fz_context *, fz_device *);
void fz_drop_device(fz_context *, fz_device *);
fz_rect fz_device_current_scissor(fz_context *, fz_device *);

void *fz_device_rgb(fz_context *);
void *fz_new_pixmap_with_bbox_and_data(fz_context *, void *colorspace, fz_irect, void *seps, int alpha, unsigned char *);
void fz_clear_pixmap_with_value(fz_context *, void *, int);
void fz_drop_pixmap(fz_context *, void *);

void *fz_new_base14_font(fz_context *, const char *);
int fz_font_is_bold(fz_context *, void *);
const char *fz_font_name(fz_context *, void *);

fz_rect fz_bound_path(fz_context *, const void *path, const void *stroke, fz_matrix);
fz_rect fz_transform_rect(fz_rect, fz_matrix);
fz_rect fz_intersect_rect(fz_rect, fz_rect);
