<?php
// For `php -S`: /wiki/Title, /w/api.php and /wikipedia/commons/…, as on Wikimedia's servers.
$path = rawurldecode( explode( '?', $_SERVER['REQUEST_URI'] )[0] );
$code = $_SERVER['DOCUMENT_ROOT'];
$folder = getenv( 'WIKI_FOLDER' );

if ( str_starts_with( $_SERVER['HTTP_USER_AGENT'] ?? '', 'witcap' ) ) {
	$request = [ 'start' => microtime( true ), 'method' => $_SERVER['REQUEST_METHOD'], 'address' => $_SERVER['REQUEST_URI'] ];
	file_put_contents( "$folder/requests.jsonl", json_encode( $request ) . "\n", FILE_APPEND );
}

if ( preg_match( '#^/wikipedia/commons/(?!.*\.\./)(.+)#', $path, $upload ) ) {
	if ( is_file( "$folder/images/$upload[1]" ) ) {
		header( 'Content-Type: ' . mime_content_type( "$folder/images/$upload[1]" ) );
		readfile( "$folder/images/$upload[1]" );
		return;
	}
	$script = 'thumb_handler.php';
} elseif ( preg_match( '#^/w/(index|api|rest|load)\.php#', $path, $entry ) ) {
	$script = "$entry[1].php";
} elseif ( str_starts_with( $path, '/wiki/' ) ) {
	$script = 'index.php';
} else {
	http_response_code( 404 );
	return;
}
$_SERVER['SCRIPT_NAME'] = "/w/$script";
unset( $_SERVER['PATH_INFO'] );
chdir( $code );
require "$code/$script";
