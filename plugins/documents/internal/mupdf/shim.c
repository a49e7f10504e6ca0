//go:build cgo

#include <stdio.h>
#include <string.h>

#include "shim.h"

static const fz_matrix identity = {1, 0, 0, 1, 0, 0};

// MuPDF tells that memory has run out only in words: "malloc (N bytes) failed", and likewise for calloc and realloc.
static void note_exhaustion(reader *r, const char *message) { r->exhausted |= strstr(message, "alloc (") != NULL; }

static int survived(reader *r) {
	if (!fz_do_catch(r->ctx))
		return 1;
	note_exhaustion(r, fz_caught_message(r->ctx));
	snprintf(r->error, sizeof r->error, "%s", fz_caught_message(r->ctx));
	fz_ignore_error(r->ctx);
	return 0;
}

// MuPDF reports here the errors that it recovers from.
static void count_fault(void *r, const char *message) {
	((reader *)r)->faults++;
	note_exhaustion(r, message);
}

// Most warnings are harmless, but these mean that part of a page is lost or wrong.
static void count_warning(void *r, const char *message) {
	static const char *const losses[] = {"zlib error", "premature end", "read error", "is not a stream", "syntax errors", "cannot load object"};
	for (size_t i = 0; i < sizeof losses / sizeof *losses; i++)
		if (strstr(message, losses[i]))
			count_fault(r, message);
}

// go-fitz's MuPDF has the Chinese, Japanese and Korean character maps, but no such font, and drops the maps of a font
// that it cannot load. Any font keeps the text right, though the page cannot be drawn with it.
static void *stand_in_font(fz_context *ctx, const char *name, int ordering, int serif) {
	((reader *)fz_user_context(ctx))->lacks_font = 1;
	return fz_new_base14_font(ctx, "Helvetica");
}

int reader_open(reader *r, const unsigned char *data, size_t size, const char *type, const char *password) {
	fz_context *ctx = r->ctx = fz_new_context_imp(NULL, NULL, 64 << 20, FITZ_VERSION);
	if (!ctx) {
		snprintf(r->error, sizeof r->error, "this build does not link MuPDF " FITZ_VERSION);
		return 0;
	}
	fz_set_user_context(ctx, r);
	fz_set_error_callback(ctx, count_fault, r);
	fz_set_warning_callback(ctx, count_warning, r);
	fz_install_load_system_font_funcs(ctx, NULL, stand_in_font, NULL);
	TRY(ctx) {
		fz_register_document_handlers(ctx);
		r->stream = fz_open_memory(ctx, data, size);
		r->doc = fz_open_document_with_stream(ctx, type, r->stream);
		r->locked = fz_needs_password(ctx, r->doc) && !fz_authenticate_password(ctx, r->doc, password);
		if (!r->locked) {
			r->pages = fz_count_pages(ctx, r->doc);
			fz_lookup_metadata(ctx, r->doc, "info:Title", r->title, sizeof r->title);
		}
	}
	return survived(r);
}

// load_page also draws the fields of a form that leaves that to its viewer.
static void *load_page(reader *r, int number) {
	void *page = fz_load_page(r->ctx, r->doc, number);
	void *pdf = pdf_page_from_fz_page(r->ctx, page);
	TRY(r->ctx) {
		for (void *field = pdf ? pdf_first_widget(r->ctx, pdf) : NULL; field; field = pdf_next_widget(r->ctx, field)) {
			if (pdf_widget_type(r->ctx, field) == WIDGET_TEXT)
				pdf_annot_request_resynthesis(r->ctx, field);
			pdf_update_widget(r->ctx, field);
		}
	}
	survived(r);
	return page;
}

static void mark(fz_context *ctx, fz_device *dev, fz_rect box, int is_image) {
	reader *r = fz_user_context(ctx);
	if (r->marks < MAX_MARKS) {
		r->mark[r->marks] = fz_intersect_rect(box, fz_device_current_scissor(ctx, dev));
		r->mark_is_image[r->marks++] = is_image;
	}
}

static void mark_fill(fz_context *ctx, fz_device *dev, const void *path, int even_odd, fz_matrix ctm, void *space,
		const float *color, float alpha, fz_color_params params) {
	mark(ctx, dev, fz_bound_path(ctx, path, NULL, ctm), 0);
}

static void mark_stroke(fz_context *ctx, fz_device *dev, const void *path, const void *stroke, fz_matrix ctm, void *space,
		const float *color, float alpha, fz_color_params params) {
	mark(ctx, dev, fz_bound_path(ctx, path, NULL, ctm), 0);
}

static void mark_image(fz_context *ctx, fz_device *dev, void *image, fz_matrix ctm, float alpha, fz_color_params params) {
	mark(ctx, dev, fz_transform_rect((fz_rect){0, 0, 1, 1}, ctm), 1);
}

static void mark_mask(fz_context *ctx, fz_device *dev, void *image, fz_matrix ctm, void *space, const float *color,
		float alpha, fz_color_params params) {
	mark_image(ctx, dev, image, ctm, alpha, params);
}

// reader_text runs the whole page, so that filled-in fields and typed notes are read too.
int reader_text(reader *r, int number) {
	fz_context *ctx = r->ctx;
	void *volatile page = NULL;
	fz_device *volatile dev = NULL;
	fz_drop_stext_page(ctx, r->text);
	r->text = NULL;
	fz_flush_warnings(ctx); // or one that repeats the last page's is held back
	r->faults = r->marks = 0;
	TRY(ctx) {
		page = load_page(r, number);
		r->text = fz_new_stext_page(ctx, fz_bound_page(ctx, page));
		dev = fz_new_stext_device(ctx, r->text, &(stext_options){STEXT_MEDIABOX_CLIP, 1});
		dev->hints = 0; // else images are skipped
		dev->fill_path = mark_fill;
		dev->stroke_path = mark_stroke;
		dev->fill_image = mark_image;
		dev->fill_image_mask = mark_mask;
		fz_run_page(ctx, page, dev, identity, NULL);
		fz_close_device(ctx, dev);
	}
	int ok = survived(r);
	fz_drop_device(ctx, dev);
	fz_drop_page(ctx, page);
	return ok;
}

int reader_draw(reader *r, int number, float scale, fz_irect area, unsigned char *rgba) {
	fz_context *ctx = r->ctx;
	void *volatile page = NULL, *volatile pixmap = NULL;
	fz_device *volatile dev = NULL;
	TRY(ctx) {
		page = load_page(r, number);
		pixmap = fz_new_pixmap_with_bbox_and_data(ctx, fz_device_rgb(ctx), area, NULL, 1, rgba);
		fz_clear_pixmap_with_value(ctx, pixmap, 0xff);
		dev = fz_new_draw_device(ctx, (fz_matrix){scale, 0, 0, scale, 0, 0}, pixmap);
		fz_run_page(ctx, page, dev, identity, NULL);
		fz_close_device(ctx, dev);
	}
	int ok = survived(r);
	fz_drop_device(ctx, dev);
	fz_drop_pixmap(ctx, pixmap);
	fz_drop_page(ctx, page);
	return ok;
}

void reader_close(reader *r) {
	if (!r->ctx)
		return;
	fz_drop_stext_page(r->ctx, r->text);
	fz_drop_document(r->ctx, r->doc);
	fz_drop_stream(r->ctx, r->stream);
	fz_drop_context(r->ctx);
}
