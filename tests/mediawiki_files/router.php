<?php
// For `php -S`: /wiki/Title, /w/api.php and /wikipedia/commons/…, as on Wikimedia's servers.
$path = rawurldecode( explode( '?', $_SERVER['REQUEST_URI'] )[0] );
$code = $_SERVER['DOCUMENT_ROOT'];
$folder = getenv( 'WIKI_FOLDER' );

if ( str_starts_with( $_SERVER['HTTP_USER_AGENT'] ?? '', 'witcap' ) ) {
	$request = [ 'start' => microtime( true ), 'method' => $_SERVER['REQUEST_METHOD'], 'address' => $_SERVER['REQUEST_URI'] ];
	file_put_contents( "$folder/requests.jsonl", json_encode( $request ) . "\n", FILE_APPEND );
}

// Wikibase isn't installed, so saved entities stand in for Commons' and Wikidata's.
if ( ( $_GET['action'] ?? '' ) === 'wbgetentities' && is_file( "$folder/entities.json" ) ) {
	$saved = json_decode( file_get_contents( "$folder/entities.json" ) );
	foreach ( explode( '|', $_GET['ids'] ) as $id ) {
		$entities[$id] = $saved->$id ?? [ 'id' => $id, 'missing' => '' ];
	}
	echo json_encode( [ 'entities' => $entities ] );
	return;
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
